#include "src/holo/views/survey.hpp"

#include <cmath>

#include "src/holo/views/disparity_file.hpp"
#include "src/holo/views/occlusion.hpp"
#include "src/holo/views/row_length.hpp"

namespace ff::holo {
namespace {

constexpr Index longest_surveyed = 320;
constexpr Index shortest_surveyed = 12;

Shape reduced(const Shape& size, Index factor) {
  return {ceil_div(size[0], factor), ceil_div(size[1], factor)};
}

Shape surveyed_size(const LightField& source) {
  const Shape size{source.format.height, source.format.width};
  return reduced(size, ceil_div(std::ranges::max(size), longest_surveyed));
}

bool can_survey(const LightField& source) {
  return element_count(source.grid) > 1 &&
         std::ranges::min(surveyed_size(source)) >= shortest_surveyed;
}

/// Weighs two readings of the same views, by the pixels that one of them matches clearly better.
class Contest {
 public:
  void add(const Matches& stored, const Matches& changed) {
    for (std::size_t i = 0; i < stored.least.size(); ++i) {
      stored_.add(stored.least[i], changed.least[i]);
      changed_.add(changed.least[i], stored.least[i]);
    }
  }

  [[nodiscard]] bool changes() const { return changed_.beats(stored_); }
  [[nodiscard]] bool is_decided() const { return changes() || stored_.beats(changed_); }

 private:
  struct Side {
    double lead = 0;
    Index pixels = 0;

    void add(float own, float other) {
      const double margin = other - 1.25 * own - 0.004;
      lead += std::max(margin, 0.0);
      pixels += margin > 0 ? 1 : 0;
    }

    [[nodiscard]] bool beats(const Side& other) const {
      return pixels >= 30 && lead > 3 * other.lead;
    }
  };

  Side stored_;
  Side changed_;
};

/// Whether a view has contrast in the 5 x 5 pixels that are matched. Flat ground beside an object
/// matches at any disparity that steers the other views clear of it.
bool has_contrast(const Picture& view, Index pixel) {
  const Index width = view.shape[1];
  float least = view.values[pixel];
  float most = least;
  for (Index y = std::max<Index>(pixel / width - 2, 0);
       y < std::min(pixel / width + 3, view.shape[0]); ++y) {
    for (Index x = std::max<Index>(pixel % width - 2, 0); x < std::min(pixel % width + 3, width);
         ++x) {
      least = std::min(least, view.values[y * width + x]);
      most = std::max(most, view.values[y * width + x]);
    }
  }
  return most - least > 0.02F;
}

/// The middle view's disparities, from one sample of the grid at one size.
struct Look {
  GridSample sample;
  Shape size;
  bool axes_known = false;  ///< whether the sample's order is right, but for reversing both axes
  Picture map{};            ///< in stored pixels per stored step; NaN where the views do not match
  std::optional<Bounds> range{};
  double textured = 0;  ///< the share of the pixels that change with the disparity
  double matched = 0;   ///< the share of those that match, inside the disparities that were tried
  double unit = 1;      ///< stored pixels per stored step, for one of its own
};

class Surveyor {
 public:
  Surveyor(const Run& run, const LightField& source, const Tone& tone)
      : run_(run), source_(source), views_(source, tone, surveyed_size(source)) {
    if (source.grid_is_guessed) check_row_length(views_);
  }

  /// Shrinks the views until they match, and skips views where they move too little.
  Look search() {
    constexpr double good_share = 0.7;
    Look best = look(1, views_.size());
    for (Shape size = reduced(views_.size(), 2);
         best.matched < good_share && std::ranges::min(size) >= 2 * shortest_surveyed;
         size = reduced(size, 2)) {
      Look smaller = look(1, size);
      if (smaller.matched > best.matched + 0.1) best = std::move(smaller);
    }
    const Index widest = (std::ranges::max(source_.grid) - 1) / 8;
    if (!best.range || widest < 2) return best;
    const double largest = std::max(-best.range->lower, best.range->upper) / best.unit;
    const auto stride =
        static_cast<Index>(std::min(static_cast<double>(widest), 2 / (largest + 0.1)));
    const Index shorter = std::ranges::min(source_.grid);
    return stride > 1 && (shorter == 1 || shorter > 2 * stride) ? look(stride, best.size) : best;
  }

  /// The same look, with the grid in another order.
  Look reordered(Look look, Order order) {
    if (look.sample.order == order) return look;
    look.sample = {source_.grid, order, look.sample.stride};
    measure(look);
    return look;
  }

  /// Whether both axes must be reversed; nothing where the views cannot tell.
  std::optional<bool> is_inside_out(const Look& look) {
    if (!look.range) return std::nullopt;
    const auto [larger, smaller] = count_occlusions(views_, look.sample, look.size, run_.device());
    if (larger + smaller < 200 || std::max(larger, smaller) < 2 * std::min(larger, smaller))
      return std::nullopt;
    return smaller > larger;
  }

 private:
  Cross middle_of(const Look& look) {
    return {views_, look.sample,  look.sample.counts[0] / 2, look.sample.counts[1] / 2, look.size,
            {},     run_.device()};
  }

  Look look(Index stride, const Shape& size) {
    Look found{{source_.grid, {}, stride}, size};
    find_axes(found);
    measure(found);
    return found;
  }

  void find_axes(Look& look) {
    constexpr Motion right{0, 1};
    constexpr Motion down{1, 0};
    constexpr Motion still{0, 0};
    const Cross cross = middle_of(look);
    const bool rows = look.sample.counts[1] > 1;
    const bool columns = look.sample.counts[0] > 1;
    Contest transposed;
    if (rows) transposed.add(cross.match(right, still), cross.match(down, still));
    if (columns) transposed.add(cross.match(still, down), cross.match(still, right));
    Contest flipped;
    if (rows && columns) {
      const Motion row = transposed.changes() ? down : right;
      const Motion column = transposed.changes() ? right : down;
      flipped.add(cross.match(row, column), cross.match(row, {-column.down, -column.across}));
    }
    look.axes_known = transposed.is_decided() && (flipped.is_decided() || !rows || !columns);
    look.sample = {source_.grid,
                   {transposed.changes(), transposed.is_decided() && flipped.changes()},
                   look.sample.stride};
  }

  void measure(Look& look) {
    const Cross cross = middle_of(look);
    const Matches matches = cross.disparities();
    const Matches by_all_arms = cross.match({0, 1}, {1, 0});
    look.unit = static_cast<double>(source_.format.width) /
                static_cast<double>(look.size[1] * look.sample.stride);
    look.map = {look.size, std::vector<float>(matches.mean.size(), NAN)};
    const Picture view = views_.pictures({look.sample.middle_number()}, look.size)[0];
    std::vector<float> found;
    Index textured = 0;
    Index matched = 0;
    for (std::size_t i = 0; i < matches.mean.size(); ++i) {
      if (!is_sure(matches, i) || !has_contrast(view, static_cast<Index>(i))) continue;
      ++textured;
      if (matches.least[i] > 0.7F * matches.mean[i] ||
          std::abs(matches.disparity[i]) >= Trials().last())
        continue;
      look.map.values[i] = static_cast<float>(look.unit) * matches.disparity[i];
      ++matched;
      // The arms that run along a straight edge match it at any disparity.
      if (std::abs(matches.disparity[i] - by_all_arms.disparity[i]) < 2 * Trials().step)
        found.push_back(static_cast<float>(look.unit) * by_all_arms.disparity[i]);
    }
    look.textured = static_cast<double>(textured) / static_cast<double>(matches.mean.size());
    look.matched = textured == 0 ? 0 : static_cast<double>(matched) / static_cast<double>(textured);
    look.range = look.matched > 0.3 ? range_of_disparities(found) : std::nullopt;
  }

  const Run& run_;
  const LightField& source_;
  GreyViews views_;
};

/// Reverses the axes that have several views.
Order reversed(Order order, const Shape& stored) {
  const Shape grid = order.grid(stored);
  return {order.transpose, order.flip_v != (grid[0] > 1), order.flip_u != (grid[1] > 1)};
}

/// Without the flips that do nothing.
Order effective(Order order, const Shape& stored) {
  const Shape grid = order.grid(stored);
  return {order.transpose, order.flip_v && grid[0] > 1, order.flip_u && grid[1] > 1};
}

std::string as_options(Order order) {
  if (order == Order()) return "--no-flip-u";
  return trimmed(fmt::format("{}{}{}", order.transpose ? "--transpose " : "",
                             order.flip_v ? "--flip-v " : "", order.flip_u ? "--flip-u" : ""));
}

void report_found(const Log& log, const LightField& source, const Look& look, bool depth_known) {
  const Order order = look.sample.order;
  if (order != Order())
    log.note("the views need {}, which is applied; --no-flip-u takes them as they are stored",
             as_options(order));
  const bool moves = look.range ? std::max(-look.range->lower, look.range->upper) > 0.1 * look.unit
                                : look.textured > 0;
  if (order == Order() && look.axes_known && depth_known)
    log.note("the views are in order, as they are stored");
  if (!moves || (source.order_is_stated && order == Order())) return;
  if (!look.axes_known) {
    log.warn(
        "the views do not tell the order of their grid. Check the preview; --transpose, --flip-u "
        "and --flip-v set the order.{}",
        source.is_one_picture ? " If the picture holds one row of cameras, give --layout quilt."
                              : "");
  } else if (!depth_known) {
    log.warn(
        "too little in the views hides anything else, so depth may be inside out. If near things "
        "focus behind far ones, give {}.",
        as_options(reversed(order, source.grid)));
  }
}

Survey survey_alone(const Run& run, const LightField& source, const SurveyRequest& request) {
  std::optional<DisparityFile> file;
  if (request.disparities) file.emplace(request.disparities, source);
  if (!can_survey(source)) {
    if (file) file->check(run.log, {}, 1);
    return {request.order.value_or(Order()), file ? file->range() : std::nullopt};
  }
  Surveyor surveyor(run, source, request.tone);
  Look look = surveyor.search();
  std::optional<bool> inside_out = surveyor.is_inside_out(look);
  if (file && !inside_out && look.range) inside_out = file->is_opposite(look.map, look.unit);
  const Order unturned = look.sample.order;
  const Order found = inside_out == true ? reversed(unturned, source.grid) : unturned;
  const Order used = effective(request.order.value_or(found), source.grid);
  const bool agrees = used == found || (!inside_out && used == reversed(found, source.grid));
  look = surveyor.reordered(std::move(look), used);
  if (!request.order) report_found(run.log, source, look, inside_out.has_value());
  if (!agrees && look.axes_known) {
    run.log.warn(
        "the views seem to need {}, but are taken with {}. Without those options the order is "
        "found.",
        as_options(found), as_options(used));
  }
  if (file) file->check(run.log, look.range ? look.map : Picture(), look.unit);
  return {request.order.value_or(found), file ? file->range() : look.range};
}

}  // namespace

Survey survey_views(const Run& run, const LightField& source, const SurveyRequest& request) {
  constexpr Index count = 6;
  const std::vector<double> found = run.checkpoints->inferred_list("survey", count, [&] {
    if (run.ranks.rank() > 0) return run.ranks.allreduce_each(std::vector<double>(count));
    const auto [order, range] = survey_alone(run, source, request);
    const auto number = [](bool holds) { return holds ? 1.0 : 0.0; };
    const Bounds ends = range.value_or(Bounds{0, 0});
    return run.ranks.allreduce_each({number(order.transpose), number(order.flip_v),
                                     number(order.flip_u), number(range.has_value()), ends.lower,
                                     ends.upper});
  });
  Survey survey{request.order.value_or(Order{found[0] != 0, found[1] != 0, found[2] != 0}), {}};
  if (found[3] != 0) survey.range = {static_cast<float>(found[4]), static_cast<float>(found[5])};
  return survey;
}

Index survey_bytes(const LightField& source) {
  return can_survey(source) ? Cross::bytes(surveyed_size(source), {}) : 0;
}

}  // namespace ff::holo
