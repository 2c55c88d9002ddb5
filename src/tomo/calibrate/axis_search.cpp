#include "src/tomo/calibrate/axis_search.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::tomo {
namespace {

/// PairCost::plain or PairCost::varying.
using Measure = double PairCost::*;

struct Optimum {
  AxisTrial axis;
  double cost;      ///< the geometric mean over the lines, in which each counts by its own noise
  double mismatch;  ///< of the best line
  double pattern;   ///< along that line
};

/// With one turning direction.
class AxisSearch {
 public:
  AxisSearch(const PairedViews& views, const PairGeometry& geometry, double roll)
      : pairs_(views, geometry),
        columns_(static_cast<double>(views.layout.columns)),
        rows_(static_cast<double>(views.layout.bands * views.layout.band_rows)),
        stride_(std::ceil(columns_ / 400)) {
    if (pairs_.empty()) return;
    choose_lines(views.layout, geometry);
    scan_centers(roll);
  }

  [[nodiscard]] bool empty() const { return pairs_.empty(); }

  /// With the roll that the search was made with.
  [[nodiscard]] Optimum best_center(Measure measure) const {
    const auto best = std::ranges::min_element(scanned_, {}, [&](const auto& trial) {
      return summary(trial.first, trial.second, measure).cost;
    });
    return refine(best->first, measure, false);
  }

  /// The centre and the roll must be fitted together: a slope through each line's own centre fails
  /// on round samples.
  [[nodiscard]] Optimum best_center_and_roll(AxisTrial start, Measure measure) const {
    return refine(start, measure, true);
  }

 private:
  using Costs = std::vector<PairCost>;  ///< of each line

  /// Only in a cone's own plane do the pairs agree exactly, but elsewhere they nearly do.
  void choose_lines(const ScanSample& layout, const PairGeometry& geometry) {
    constexpr Index most_lines = 7;
    const double top = static_cast<double>(layout.first_row) - 0.5 - geometry.center_row;
    const Index lines = std::min(layout.bands, most_lines);
    const double spread = geometry.rise == 0 ? 0.7 : 0.2;
    for (Index line = 0; line < lines; ++line) {
      const double place =
          lines == 1 ? 0 : static_cast<double>(line) / static_cast<double>(lines - 1) - 0.5;
      heights_.push_back(top + rows_ * (0.5 + spread * place));
    }
    if (std::isfinite(geometry.distance) && top < 0 && top + rows_ > 0)
      *std::ranges::min_element(heights_, {}, [](double height) { return std::abs(height); }) = 0;
  }

  [[nodiscard]] double reach_at(double center) const {
    return std::min(center, columns_ - 1 - center);
  }

  void scan_centers(double roll) {
    constexpr Index few_offsets = 32;
    const double margin = std::max(columns_ / 32, 2.0);
    const auto trials = static_cast<Index>((columns_ - 1 - 2 * margin) / stride_) + 1;
    scanned_.resize(trials);
    for_each(Cpu{}, trials, [&](Index number) {
      auto& [axis, costs] = scanned_[number];
      axis = {margin + stride_ * static_cast<double>(number), roll};
      for (const double height : heights_)
        costs.push_back(pairs_.cost(axis, height, reach_at(axis.center), few_offsets));
    });
  }

  static Optimum summary(AxisTrial axis, const Costs& costs, Measure measure) {
    double logarithms = 0;
    for (const PairCost& line : costs) logarithms += std::log(line.*measure);
    const PairCost& best = *std::ranges::min_element(costs, {}, measure);
    return {axis, std::exp(logarithms / static_cast<double>(costs.size())), best.*measure,
            best.pattern};
  }

  /// A pattern search, whose step in columns halves whenever no neighbour is better. A step in the
  /// roll moves the farthest pixels as far.
  [[nodiscard]] Optimum refine(AxisTrial start, Measure measure, bool with_roll) const {
    constexpr Index many_offsets = 192;
    constexpr int most_moves = 200;
    const double reach = reach_at(start.center) - std::min(stride_, reach_at(start.center) / 4);
    const auto evaluate = [&](const std::vector<AxisTrial>& trials) {
      const Index lines = std::ssize(heights_);
      std::vector<Costs> costs(trials.size(), Costs(lines));
      for_each(Cpu{}, std::ssize(trials) * lines, [&](Index i) {
        costs[i / lines][i % lines] =
            pairs_.cost(trials[i / lines], heights_[i % lines], reach, many_offsets);
      });
      std::vector<Optimum> all;
      all.reserve(trials.size());
      for (std::size_t i = 0; i < trials.size(); ++i)
        all.push_back(summary(trials[i], costs[i], measure));
      return std::ranges::min(all, {}, &Optimum::cost);
    };
    const double lever = std::max(rows_ / 2, reach);
    Optimum best = evaluate({start});
    double step = with_roll ? std::max(2 * stride_, lever / 50) : stride_;
    for (int move = 0; move < most_moves && step > 0.004; ++move) {
      std::vector<AxisTrial> neighbours;
      for (const double along : {-step, 0.0, step}) {
        for (const double turn : {-step, 0.0, step}) {
          const AxisTrial trial{best.axis.center + along, best.axis.roll + turn / lever};
          if (turn == 0 ? along != 0 : with_roll && std::abs(trial.roll) < steepest_roll)
            neighbours.push_back(trial);
        }
      }
      const Optimum next = evaluate(neighbours);
      if (next.cost < best.cost) {
        best = next;
      } else {
        step /= 2;
      }
    }
    return best;
  }

  RayPairs pairs_;
  double columns_;
  double rows_;
  double stride_;                ///< between the centres that are scanned
  std::vector<double> heights_;  ///< of the lines, in rows from the centre row
  std::vector<std::pair<AxisTrial, Costs>> scanned_;
};

/// What varies between views shows the centre in spite of a fixed pattern, and so comes first.
/// Where it drowns in noise, as for a rod on the axis, the whole views serve, unless they show a
/// pattern.
Measure choose_measure(const std::vector<AxisSearch>& searches, Index columns) {
  const auto best = [&](Measure measure) {
    std::vector<Optimum> all;
    all.reserve(searches.size());
    for (const AxisSearch& search : searches) all.push_back(search.best_center(measure));
    return std::ranges::min(all, {}, &Optimum::cost);
  };
  const Optimum varying = best(&PairCost::varying);
  if (varying.mismatch < 0.3) return &PairCost::varying;
  // A weak match far from the plain one is a chance among the few pairs near the detector's edge.
  const Optimum plain = best(&PairCost::plain);
  const bool near =
      std::abs(varying.axis.center - plain.axis.center) < 0.1 * static_cast<double>(columns);
  return plain.pattern > 10 && varying.mismatch < 0.7 && near ? &PairCost::varying
                                                              : &PairCost::plain;
}

/// A roll matters if it moves the end rows, or with stronger evidence the end columns, by half a
/// pixel.
bool is_clear_roll(const Optimum& level, const Optimum& rolled, const ScanSample& layout,
                   double strictness) {
  const double slope = std::abs(std::tan(rolled.axis.roll));
  const double gain = std::pow(rolled.cost / level.cost, 1 / strictness);
  return (slope * static_cast<double>(layout.bands * layout.band_rows) > 1 && gain < 0.85) ||
         (slope * static_cast<double>(layout.columns) > 1 && gain < 0.6);
}

}  // namespace

std::optional<AxisFit> fit_axis(const ScanSample& smoothed, PairGeometry geometry,
                                const AxisQuestion& question) {
  constexpr Index fewest_rows_for_roll = 32;
  if (smoothed.count() < 2 || smoothed.columns < 8) return std::nullopt;
  const PairedViews views(smoothed);
  std::vector<AxisSearch> searches;
  for (int way = 0; way < (question.may_reverse ? 2 : 1); ++way) {
    if (searches.emplace_back(views, geometry, question.roll.value_or(0)).empty())
      return std::nullopt;
    for (double& angle : geometry.radians) angle = -angle;
  }
  const Measure measure =
      question.one_pair ? &PairCost::plain : choose_measure(searches, smoothed.columns);
  const bool finds_roll = !question.roll && smoothed.bands >= 8 &&
                          smoothed.bands * smoothed.band_rows >= fewest_rows_for_roll;
  std::vector<AxisFit> fits;
  std::vector<double> costs;
  for (const AxisSearch& search : searches) {
    Optimum best = search.best_center(measure);
    bool has_roll = false;
    if (finds_roll) {
      const Optimum rolled = search.best_center_and_roll(best.axis, measure);
      has_roll = is_clear_roll(best, rolled, smoothed, question.one_pair ? 2 : 1);
      if (has_roll) best = rolled;
    }
    fits.push_back({.axis = best.axis,
                    .mismatch = best.mismatch,
                    .has_roll = has_roll,
                    .shows_roll = finds_roll});
    costs.push_back(best.cost);
  }
  AxisFit fit = fits[0];
  if (question.may_reverse) {
    const bool reversed = costs[1] < 0.75 * costs[0] ||
                          (costs[1] < costs[0] && fits[1].mismatch < 0.5 * fits[0].mismatch);
    fit = fits[reversed ? 1 : 0];
    fit.direction = reversed ? -1 : 1;
    fit.other_way = reversed ? costs[0] / costs[1] : costs[1] / costs[0];
  }
  constexpr double unrelated = 0.8;
  return fit.mismatch < unrelated ? std::optional(fit) : std::nullopt;
}

}  // namespace ff::tomo
