#include "src/tomo/slab_solver.hpp"

#include "kernels/tomo/prepare/centred_copy.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/geometry_checks.hpp"

namespace ff::tomo {
namespace {

void check_coverage(const Log& log, const Coverage& coverage, const Geometry& geometry,
                    bool offset_scan) {
  const double span = coverage.span / radians_per_degree;
  const double needed = coverage.needed / radians_per_degree;
  if (offset_scan && !coverage.full_turn) {
    throw InputError(
        fmt::format("--offset-scan needs a full turn, and the views span {:.0f} degrees.\nCheck "
                    "the angles, or drop it.",
                    span));
  }
  if (needed > 0) log.note("short scan: Parker's weights, over {:.1f} degrees", span);
  if (span < needed - 1) {
    log.warn(
        "this cone needs views over {:.0f} degrees, and they span {:.0f}; --method sirt suits such "
        "scans",
        needed, span);
  } else if (const double gap = coverage.gap / radians_per_degree; gap > 20) {
    log.warn(
        "the views leave a gap of {:.0f} degrees, which FBP turns into streaks; --method sirt "
        "suits such scans",
        gap);
  }
  const double middle = middle_of(geometry.columns);
  if (!offset_scan && coverage.full_turn && std::abs(coverage.axis_column - middle) > middle / 2) {
    log.warn(
        "this is a full turn about an axis near the detector's edge; where only one half turn sees "
        "the sample, it needs --offset-scan");
  }
}

}  // namespace

Footprint footprint_of(const Run& run, MethodSettings& method, VolumeSettings& settings,
                       const ScanInput& input, const Geometry& geometry) {
  const Method& entry = method.method();
  Footprint footprint{entry.task, settings.compute.projector(run, method.back_projection()),
                      1 + entry.domain_arrays, 1 + entry.range_arrays, &input};
  if (method.direct()) {
    const auto fbp = std::make_shared<const Fbp>(method.fbp(geometry));
    check_coverage(run.log, fbp->coverage(), geometry, method.is_offset());
    footprint.filtering = [fbp](const Share& share) { return fbp->bytes(share); };
    return footprint;
  }
  footprint.streams = entry.streams && is_separable(geometry);
  check_cone_angle(geometry, settings.geometry.source());
  for (Source* const volume : {&method.start, &method.volume_mask}) {
    if (*volume) *volume = shaped(as_volume(*volume), geometry.volume, "the volume is");
  }
  if (method.pad > 1) ++footprint.volumes;  // for the middles that are written
  if (run.follower) ++footprint.volumes;    // for what it is shown
  if (method.volume_mask) footprint.volumes += 1 + MaskedOperator::arrays;
  if (method.projection_mask) {
    method.projection_mask = shaped(as_projections(method.projection_mask, settings.scan.axes),
                                    geometry.projections(), "the projections are");
    footprint.projections += 1 + MaskedOperator::arrays;
  }
  return footprint;
}

Array<float> SlabSolver::load_mask(const Source& source, const Box& box,
                                   const Communicator& holders, bool whole) const {
  if (!source) return {};
  Array<float> mask = load_finite(run_, source, box, holders);
  binarize(mask);
  if (whole && holders.allreduce(dot(mask, mask)) == 0)
    run_.log.warn("{} is 0 everywhere, so the result is the start", source->name());
  return mask;
}

History SlabSolver::iterate(const Geometry& geometry, const Share& share,
                            const View<float>& projections, const View<float>& slab,
                            const std::string& section, const Show& show) {
  const Box box = volume_box(geometry, share);
  const bool whole = share.all_slices.size() == geometry.volume[0];
  Projector projector(geometry, share, grid_, kernels_);
  fill(slab, 0);
  if (settings_.start) {
    Box written = whole_box(settings_.start->shape());
    written[0] = share.slices;
    copy_centred(load_finite(run_, settings_.start, written, grid_.column), slab);
  }
  const Array<float> volume_mask = load_mask(settings_.volume_mask, box, grid_.column, whole);
  const Array<float> projection_mask = load_mask(
      settings_.projection_mask, projection_box(geometry, share), projector.range().holders, whole);
  apply_mask(projection_mask, projections);
  MaskedOperator masked(projector, volume_mask, projection_mask);
  const auto solver =
      settings_.method().make({masked, projections, slab, geometry, settings_, run_.log});
  const std::string name = whole ? settings_.name : settings_.name + ", " + section;
  History history = run_iterations(run_, *solver, name, *settings_.iterations, show, section);
  if (const std::vector<double>& residuals = history.residuals;
      !residuals.empty() && residuals.back() > 1.001 * residuals.front()) {
    run_.log.warn(
        "{} fits the data worse than its start did: the residual rose from {:.4g} to {:.4g}; check "
        "the geometry, "
        "that the volume holds the sample, and any bounds, --relaxation or --lambda",
        name, residuals.front(), residuals.back());
  }
  return history;
}

void SlabSolver::make(const Geometry& geometry, const Share& share, Array<float> projections,
                      const View<float>& slab) {
  if (settings_.direct()) {
    const Fbp fbp = settings_.fbp(geometry);
    Projector(fbp.filtered_geometry(), share, grid_, kernels_)
        .adjoint(fbp.filtered(share, std::move(projections)), slab);
  } else {
    iterate(geometry, share, projections, slab, "trial", [] {});
  }
  finish(geometry, share.slices, slab);
}

void SlabSolver::finish(const Geometry& geometry, Range slices, const View<float>& values) const {
  if (settings_.circular_mask)
    zero_uncovered(geometry, settings_.is_offset(), slices.begin, values);
}

}  // namespace ff::tomo
