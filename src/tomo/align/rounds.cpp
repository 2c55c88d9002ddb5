#include "src/tomo/align/rounds.hpp"

#include "comm/time_account.hpp"
#include "kernels/tomo/prepare/mirror_match.hpp"
#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {
namespace {

constexpr Index coarsest_columns = 20;

/// Stripes stay where they are, and would hold every view there. They are what stands out of the
/// mean view.
void subtract_stripes(const Communicator& ranks, Index all_views, const View<float>& views) {
  const Array<float> stripes = zeros<float>({views.extent(1), views.extent(2)}, views.device());
  const std::vector<Range> each = split_range({0, views.extent(0)}, 1);
  for (const Range view : each)
    axpby(1 / static_cast<float>(all_views), views.part(view), 1, stripes);
  ranks.allreduce(stripes);
  axpby(-1, without_spikes(stripes), 1, stripes);
  for (const Range view : each) axpby(-1, stripes, 1, views.part(view));
}

ViewShifts in_bins(const ViewShifts& shifts, const Window& window) {
  return scaled_shifts(shifts, 1 / static_cast<double>(window.bin_rows),
                       1 / static_cast<double>(window.bin_columns));
}

ViewShifts in_pixels(const ViewShifts& shifts, const Window& window) {
  return scaled_shifts(shifts, static_cast<double>(window.bin_rows),
                       static_cast<double>(window.bin_columns));
}

class Aligner {
 public:
  Aligner(const Run& run, const AlignPlan& plan)
      : run_(run),
        plan_(plan),
        finest_(binned_by(plan.geometry, plan.finest_bin)),
        views_(load_views(run, *plan.input, plan.geometry, plan.finest_bin)) {}

  Alignment run() {
    const Window small =
        binned_by(plan_.geometry,
                  std::max(bin_leaving(plan_.geometry, coarsest_columns + 4), plan_.finest_bin));
    examine(gathered(small));
    if (plan_.has_stripes) subtract_stripes(run_.ranks, std::ssize(plan_.geometry.views), views_);
    shifts_ = plan_.start ? in_bins(*plan_.start, plan_.input->window())
                          : first_guess(gathered(small), small);
    remove_translation(plan_.geometry, true, shifts_);
    const Index coarsest =
        std::max(bin_leaving(plan_.geometry, coarsest_columns), plan_.finest_bin);
    const Progress progress(run_.log, "aligning");
    for (Index bin = coarsest; bin >= plan_.finest_bin; bin /= 2) match_at(bin, progress);
    return {in_pixels(shifts_, plan_.input->window()), history_, {}, {}};
  }

 private:
  /// All ranks' views in those bins, on the host. Collective.
  [[nodiscard]] Array<float> gathered(const Window& window) const {
    const Array<float> own = coarser_views(views_, finest_, window);
    Array<float> frames = zeros<float>(
        {std::ssize(plan_.geometry.views), window.height(), window.width()}, Device::cpu);
    copy(own.given() ? own : views_, frames.part(own_views_));
    run_.ranks.allreduce(frames);
    return frames;
  }

  /// Finds what cannot be matched, and would only wander: blank views, and the rows of a rod.
  void examine(const View<const float>& thumbnails) {
    matching_.blank_views = blank_views(thumbnails);
    for (const Index view : matching_.blank_views) {
      if (view >= own_views_.begin && view < own_views_.end)
        fill(views_.part(Range{0, 1}.shifted(view - own_views_.begin)), 0);
    }
    if (!matching_.blank_views.empty()) {
      run_.log.warn(
          "{} view(s), such as number {}, are blank and cannot be aligned; --projection-mask "
          "leaves them out of an iterative method",
          matching_.blank_views.size(), matching_.blank_views[0]);
    }
    moves_rows_ = run_.ranks.broadcast(varies_along_axis(thumbnails) ? 1 : 0) != 0;
    if (!moves_rows_ && thumbnails.extent(1) > 1)
      run_.log.note("the sample is the same all along the axis, so only the columns are aligned");
  }

  [[nodiscard]] bool is_blank(Index view) const {
    return std::ranges::count(matching_.blank_views, view) > 0;
  }

  [[nodiscard]] bool centroids_show_center() const {
    return plan_.finds_center && !plan_.matching.wide && !plan_.matching.offset_scan &&
           !plan_.start;
  }

  /// With a missing wedge, matching lets the centre wander by a pixel or two.
  [[nodiscard]] bool holds_center_by_centroids() const {
    constexpr double wedge = 15 * radians_per_degree;
    return centroids_show_center() &&
           arc_of(to_radians(plan_.input->scan().degrees)).span < std::numbers::pi - wedge;
  }

  /// Matching finds jumps of about one of its coarsest pixels. Where neighbours jump further, the
  /// sum of those jumps along the scan is the start; otherwise that sum would only add a drift of
  /// its own.
  [[nodiscard]] ViewShifts first_guess(const View<const float>& frames,
                                       const Window& window) const {
    const Geometry& geometry = plan_.geometry;
    ViewShifts shifts(2 * geometry.views.size());
    if (run_.ranks.rank() == 0) {
      std::vector<Index> order = in_order_of_angle(plan_.input->scan().degrees);
      std::erase_if(order, [&](Index view) { return is_blank(view); });
      const ViewShifts jumps = jumps_between_neighbours(frames, order, moves_rows_);
      const double reach = 0.06 * static_cast<double>(window.width());
      const bool far =
          std::ranges::any_of(jumps, [&](double jump) { return std::abs(jump) > reach; });
      for (Index i = 2; far && i < 2 * std::ssize(order); ++i)
        shifts[2 * order[i / 2] + i % 2] =
            shifts[2 * order[i / 2 - 1] + i % 2] + jumps[2 * order[i / 2] + i % 2];
      remove_translation(seen_through(window, geometry), false, shifts);
      if (holds_center_by_centroids() || (far && centroids_show_center()))
        center_centroids(frames, window, shifts);
    }
    return in_pixels(run_.ranks.allreduce_each(shifts), window);
  }

  /// Adds the constant that puts the axis where the moved views' centroids turn about.
  void center_centroids(const View<const float>& frames, const Window& window,
                        ViewShifts& shifts) const {
    const Geometry geometry = seen_through(window, plan_.geometry);
    const double axis = axis_column(geometry, fit_orbit(geometry), geometry.views[0]);
    const Index pixels = geometry.rows * geometry.columns;
    ViewShifts centroids(shifts.size());
    for (Index view = 0; view < frames.extent(0); ++view) {
      double mass = 0;
      double moment = 0;
      for (Index pixel = 0; pixel < pixels; ++pixel) {
        const double value = frames.data()[view * pixels + pixel];
        mass += value;
        moment +=
            value * (static_cast<double>(pixel % geometry.columns) - axis - shifts[2 * view + 1]);
      }
      if (mass != 0 && !is_blank(view)) centroids[2 * view + 1] = moment / mass;
    }
    const double offset = remove_translation(geometry, true, centroids);
    for (std::size_t i = 1; i < shifts.size(); i += 2) shifts[i] += offset;
  }

  void match_at(Index bin, const Progress& progress) {
    constexpr int most_rounds = 20;
    constexpr double settled = 0.005;  // rms, in binned pixels
    const Window window = binned_by(plan_.geometry, bin);
    const Geometry geometry = seen_through(window, plan_.geometry);
    const Array<float> binned = coarser_views(views_, finest_, window);
    Matcher matcher(run_.ranks, run_.device(), geometry, matching_);
    for (int round = 0; round < most_rounds; ++round) {
      ViewShifts step = matcher.step(binned.given() ? binned : views_, in_bins(shifts_, window));
      if (!moves_rows_) step = scaled_shifts(step, 0, 1);
      remove_translation(geometry, plan_.finds_center && !holds_center_by_centroids(), step);
      const ViewShifts unbinned = in_pixels(step, window);
      std::ranges::transform(shifts_, unbinned, shifts_.begin(), std::plus());
      history_.residuals.push_back(rms_of(in_pixels(unbinned, plan_.input->window())));
      history_.seconds.push_back(steady_seconds() - start_);
      if (bin == plan_.finest_bin) progress.update((round + 1.0) / most_rounds);
      if (run_.ranks.broadcast(rms_of(step)) < settled) break;
    }
  }

  const Run& run_;
  const AlignPlan& plan_;
  Window finest_;
  Array<float> views_;
  Range own_views_ = views_of(plan_.geometry, run_.ranks.size(), run_.ranks.rank());
  MatchSettings matching_ = plan_.matching;
  bool moves_rows_ = true;
  ViewShifts shifts_;  ///< in the geometry's pixels
  History history_;
  double start_ = steady_seconds();
};

}  // namespace

RankPlan rank_plan(const Run& run, const AlignPlan& plan, int ranks, int rank) {
  const Geometry finest = seen_through(binned_by(plan.geometry, plan.finest_bin), plan.geometry);
  const Range views = views_of(finest, ranks, rank);
  return {"aligning " + describe_range("views", views),
          views.size() * finest.rows * finest.columns * Index{sizeof(float)} +
              std::max(loading_bytes(*plan.input, plan.geometry, plan.finest_bin, ranks, rank),
                       Matcher::bytes(run.device(), finest, plan.matching, views))};
}

Alignment match_views(const Run& run, const AlignPlan& plan) {
  return Aligner(run, plan).run();
}

}  // namespace ff::tomo
