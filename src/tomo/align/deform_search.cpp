#include "src/tomo/align/deform_search.hpp"

#include "src/core/arrays/in_memory.hpp"
#include "src/core/memory_plan.hpp"
#include "src/tomo/align/flow_field.hpp"
#include "src/tomo/align/flow_terms.hpp"
#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {
namespace {

constexpr Index fewest_flow_columns = 48;

void refuse_unsuited(const ScanInput& input, const Geometry& geometry, Index blocks) {
  const Orbit orbit = fit_orbit(geometry);
  if (!orbit.fault.empty()) {
    throw InputError(fmt::format(
        "{}: {}, and --estimate-deform needs a circular scan.\nGive the field with --deform.",
        input.scan().name, orbit.fault));
  }
  const Index views = std::ssize(geometry.views);
  for (Index block = 0; block < blocks; ++block) {
    const Range own{block * views / blocks, (block + 1) * views / blocks};
    const std::vector<double> radians(orbit.radians.begin() + own.begin,
                                      orbit.radians.begin() + own.end);
    const double gap = own.size() < 8 ? std::numbers::pi : widest_gap(radians);
    if (gap <= std::max(3 * std::numbers::pi / static_cast<double>(own.size()),
                        5 * radians_per_degree) &&
        own.size() >= 8)
      continue;
    throw InputError(fmt::format(
        "block {} of {} in {} has {} views, which span {:.0f} degrees.\nEach block needs 180, and "
        "at least 8 views. Give --estimate-deform the number of half turns, or fewer.",
        block, blocks, input.scan().name, own.size(), 180 - gap / radians_per_degree));
  }
}

/// With a volume of as much coarser voxels, which fills the same space.
Geometry in_bins_of(const Window& window, const Geometry& fine) {
  Geometry geometry = seen_through(window, fine);
  const auto coarsen = [&](std::size_t axis, Index bin) {
    geometry.volume[axis] = ceil_div(fine.volume[axis], bin);
    return static_cast<double>(fine.volume[axis]) / static_cast<double>(geometry.volume[axis]);
  };
  geometry.voxel = {fine.voxel.x * coarsen(2, window.bin_columns),
                    fine.voxel.y * coarsen(1, window.bin_columns),
                    fine.voxel.z * coarsen(0, window.bin_rows)};
  geometry.pixel_samples = geometry.voxel_samples = 1;
  return geometry;
}

class DeformSearch {
 public:
  DeformSearch(const Run& run, const ScanInput& input, const Geometry& geometry,
               const MatchSettings& matching, const DeformSearchOptions& options)
      : run_(run),
        input_(input),
        geometry_(geometry),
        matching_(matching),
        keys_(*options.blocks + 1),
        smoothing_(*options.smoothing) {}

  /// Takes that bin, or else the finest that fits, and returns it.
  Index plan(std::optional<Index> bin) {
    const Index room = with_margin(memory_per_rank(run_));
    finest_ = bin.value_or(1);
    Geometry finest = unmoved();
    while (!bin && finest_ < bin_leaving(geometry_, 8) &&
           rank_plan(finest, run_.ranks_to_plan(), 0).bytes > room) {
      finest_ *= 2;
      finest = unmoved();
    }
    if (!bin && finest_ > 1)
      run_.log.warn(
          "the deformation is found in bins of {} pixels, as finer ones do not fit in memory",
          finest_);
    check_memory(
        run_, for_each_rank([&](int ranks, int rank) { return rank_plan(finest, ranks, rank); }));
    return finest_;
  }

  [[nodiscard]] KeyFields search() const;

 private:
  struct Outcome {
    double residual = 0;  ///< before the last step
    double size = 0;
  };

  /// The rounds at one size of the voxels.
  Outcome refine(const Geometry& rigid, const View<const float>& views, FlowField& field,
                 const std::function<void(double)>& progress) const {
    constexpr int most_rounds = 8;
    constexpr double settled = 0.015;
    Outcome outcome;
    for (int round = 1; round <= most_rounds; ++round) {
      FlowTerms terms = terms_of(field, rigid, views);
      const FlowField::Step step =
          field.step(std::move(terms.squares), std::move(terms.products), smoothing_);
      outcome = {terms.residual, step.size};
      progress(static_cast<double>(round) / most_rounds);
      if (run_.ranks.broadcast(step.change) < settled) break;
    }
    return outcome;
  }

  /// The finest geometry, with fields of zeros.
  [[nodiscard]] Geometry unmoved() const {
    const Geometry rigid = in_bins_of(binned_by(geometry_, finest_), geometry_);
    return deformed_by(FlowField(keys_, rigid.volume).keys(), rigid, true, Device::cpu);
  }

  [[nodiscard]] RankPlan rank_plan(const Geometry& finest, int ranks, int rank) const {
    const Range views = views_of(finest, ranks, rank);
    return {"the deformation from " + describe_range("views", views),
            views.size() * finest.rows * finest.columns * Index{sizeof(float)} +
                std::max(loading_bytes(input_, geometry_, finest_, ranks, rank),
                         flow_terms_bytes(run_.device(), finest, matching_, views))};
  }

  [[nodiscard]] FlowTerms terms_of(const FlowField& field, const Geometry& rigid,
                                   const View<const float>& views) const {
    run_.checkpoints->allow_abort();
    return flow_terms(run_.ranks, deformed_by(field.keys(), rigid, true, run_.device()), matching_,
                      views, field.shape());
  }

  const Run& run_;
  const ScanInput& input_;
  const Geometry& geometry_;
  MatchSettings matching_;
  Index keys_;
  double smoothing_;
  Index finest_ = 1;
};

KeyFields DeformSearch::search() const {
  const Window finest = binned_by(geometry_, finest_);
  const Array<float> views = load_views(run_, input_, geometry_, finest_);
  Shape volume{1, 1, 1};
  FlowField field(keys_, volume);
  Outcome last;
  const Progress progress(run_.log, "deformation");
  for (Index bin = std::max(bin_leaving(geometry_, fewest_flow_columns), finest_); bin >= finest_;
       bin /= 2) {
    const Window window = binned_by(geometry_, bin);
    const Geometry rigid = in_bins_of(window, geometry_);
    const Array<float> binned = coarser_views(views, finest, window);
    field = FlowField(field.keys(), std::exchange(volume, rigid.volume), rigid.volume);
    last = refine(rigid, binned.given() ? binned : views, field, [&](double done) {
      if (bin == finest_) progress.update(done);
    });
  }
  const double rigid =
      terms_of(FlowField(keys_, volume), in_bins_of(finest, geometry_), views).residual;
  // On rigid samples, with noise, few views or a cone, the residual changes by up to 0.5 %.
  if (run_.ranks.broadcast(last.residual < 0.98 * rigid ? 1 : 0) == 0) {
    run_.log.note("deformation: none explains the views better, so the sample is taken as rigid");
    return {{keys_, 1, 1, 1}, std::vector<Shift>(keys_)};
  }
  run_.log.note(
      "deformation: the sample has moved by {:.2g} voxels rms; the residual falls from {:.2g} to "
      "{:.2g} %",
      last.size * static_cast<double>(finest_), 100 * rigid, 100 * last.residual);
  return FlowField(field.keys(), volume, geometry_.volume).keys();
}

}  // namespace

void DeformSearchOptions::declare(Options& options) {
  options.heading("Deformation");
  options
      .add("estimate-deform", blocks,
           "Find the deformation, from this many tomograms in a row; writes /deform")
      .within(2, 1000);
  options.add("deform-smoothing", smoothing, "The voxels over which it is smoothed (default: 5)")
      .within(1, 1000);
  options
      .add("deform-bin", bin,
           "Stop at pixels this many times as large, a power of two (default: the finest that fit "
           "in memory)")
      .within(1, longest_side);
}

std::shared_ptr<const FoundDeformation> find_deformation(const Run& run, const ScanInput& input,
                                                         const Geometry& geometry,
                                                         const MatchSettings& matching,
                                                         DeformSearchOptions& options) {
  refuse_unsuited(input, geometry, *options.blocks);
  check_bin("--deform-bin", options.bin.value_or(1), geometry);
  options.smoothing = options.smoothing.value_or(5);
  const auto found = std::make_shared<FoundDeformation>();
  KeyFields& field = found->field;
  found->section = run.checkpoints->keep("deformation", [&field](State& state) {
    Shape shape = field.shape;
    std::vector<double> values = shape.empty() ? std::vector<double>() : field.stored_values();
    const bool restores = shape.empty();
    state.list("shape", shape);
    state.list("values", values);
    if (restores)
      field = read_fields({table_source("the checkpoint", std::move(values),
                                        {shape.at(0), 3, shape.at(1), shape.at(2), shape.at(3)})});
  });
  DeformSearch search(run, input, geometry, matching, options);
  options.bin = std::lround(run.checkpoints->inferred(
      "deform-bin", [&] { return static_cast<double>(search.plan(options.bin)); }));
  if (!field.shape.empty()) return found;
  field = run.dry_run ? FlowField(*options.blocks + 1, geometry.volume).keys() : search.search();
  return found;
}

}  // namespace ff::tomo
