#include "src/tomo/slab_solver.hpp"

#include "kernels/tomo/prepare/centred_copy.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/geometry_checks.hpp"
#include "src/tomo/view_subsets.hpp"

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
  footprint.may_stage = true;
  footprint.has_subsets = method.subsets > 1;
  check_cone_angle(geometry, settings.geometry.source());
  for (Source* const volume : {&method.start, &method.volume_mask}) {
    if (*volume) *volume = shaped(as_volume(*volume), geometry.volume, "the volume is");
  }
  if (method.pad > 1) ++footprint.volumes;  // for the middles that are written
  if (run.follower) ++footprint.volumes;    // for what it is shown
  if (method.volume_mask) footprint.volumes += 1 + MaskedOperator::arrays;
  if (method.name == "sirt" && method.momentum == true) ++footprint.volumes;
  // Each size of subset may get a texture of its own.
  if (method.subsets > 1 && run.device() == Device::cuda && !is_about_z(geometry))
    ++footprint.projections;
  for (Source* const views : {&method.projection_mask, &method.pixel_weights}) {
    if (*views)
      *views = shaped(as_projections(*views, settings.scan.axes), geometry.projections(),
                      "the projections are");
  }
  if (method.projection_mask || !method.weights.empty())
    footprint.projections += 1 + MaskedOperator::arrays;
  return footprint;
}

Array<float> SlabSolver::load_mask(const Source& source, const Box& box,
                                   const Communicator& holders, bool whole) const {
  if (!source) return {};
  Array<float> mask = load_finite(run_, source, box, holders, kernels_.vectors());
  binarize(mask);
  if (whole && holders.allreduce(dot(mask, mask)) == 0)
    run_.log.warn("{} is 0 everywhere, so the result is the start", source->name());
  return mask;
}

Array<float> SlabSolver::weighted(Array<float> mask, const View<const float>& projections,
                                  const Box& box, const Communicator& holders) const {
  if (settings_.weights.empty()) return mask;
  constexpr double most_attenuation = 30;
  const Source& table = settings_.pixel_weights;
  Array<float> roots = table ? load_finite(run_, table, box, holders, projections.device())
                             : Array<float>(projections.shape(), projections.device());
  if (!table) copy(projections, roots);
  apply_mask(mask, roots);
  if (const double peak = holders.max(largest_magnitude(roots, 1));
      !table && peak > most_attenuation)
    throw InputError(
        fmt::format("--weights transmission takes the data for -ln(transmission), but they reach "
                    "{:.4g}.\nDrop it, or give an array of weights.",
                    peak));
  root_of_weights(!table, roots);
  apply_mask(mask, roots);
  const double sum = holders.allreduce(dot(roots, roots));
  if (!(sum > 0))
    throw InputError(fmt::format("--weights {} has a negative weight, or none above 0.\nMend it.",
                                 settings_.weights));
  const double pixels = holders.allreduce(
      settings_.projection_mask ? dot(mask, mask) : static_cast<double>(roots.size()));
  axpby(static_cast<float>(std::sqrt(pixels / sum)), roots, 0, roots);
  return roots;
}

History SlabSolver::iterate(const Geometry& geometry, const Shares& shares,
                            const View<float>& projections, const View<float>& piece,
                            const std::string& section, const Show& show) {
  const Share& share = shares.at(grid_.all.rank());
  const Box box = piece_box(geometry, share);
  const Communicator& of_volume = piece_holders(share, grid_);
  const bool whole = share.all_slices.size() == geometry.volume[0];
  ViewSubsets subsets(geometry, degrees_, settings_.subsets.value_or(1), shares, grid_, kernels_);
  fill(piece, 0);
  if (settings_.start) {
    Box written = whole_box(settings_.start->shape());
    written[0] = share.piece;
    copy_centred(load_finite(run_, settings_.start, written, of_volume, piece.device()), piece);
  }
  const Array<float> volume_mask = load_mask(settings_.volume_mask, box, of_volume, whole);
  const Box views = projection_box(geometry, share);
  const Communicator& holders = grid_.all;
  const Array<float> projection_mask = weighted(
      load_mask(settings_.projection_mask, views, holders, whole), projections, views, holders);
  apply_mask(projection_mask, projections);
  subsets.reorder(projections);
  subsets.reorder(projection_mask);
  const auto solver =
      settings_.method().make({subsets.masked_by(volume_mask, projection_mask), projections, piece,
                               geometry, settings_, run_.log, volume_mask, projection_mask});
  const std::string name = whole ? settings_.name : settings_.name + ", " + section;
  History history = run_iterations(run_, *solver, name, *settings_.iterations, show, section);
  if (const std::vector<double>& residuals = history.residuals;
      !residuals.empty() && residuals.back() > 1.001 * residuals.front()) {
    run_.log.warn(
        "{} fits the data worse than its start did: the residual rose from {:.4g} to {:.4g}; check "
        "the geometry, "
        "that the volume holds the sample, and any bounds, --relaxation, --subsets or --lambda",
        name, residuals.front(), residuals.back());
  }
  return history;
}

void SlabSolver::make(const Geometry& geometry, const Shares& shares, Array<float> projections,
                      const View<float>& piece) {
  const Share& share = shares.at(grid_.all.rank());
  if (settings_.direct()) {
    const Fbp fbp = settings_.fbp(geometry);
    Projector(fbp.filtered_geometry(), share, grid_, kernels_)
        .adjoint(fbp.filtered(share, std::move(projections)), piece);
  } else {
    iterate(geometry, shares, projections, piece, "trial", [] {});
  }
  finish(geometry, share.piece, piece);
}

void SlabSolver::finish(const Geometry& geometry, Range slices, const View<float>& values) const {
  if (settings_.circular_mask)
    zero_uncovered(geometry, settings_.is_offset(), slices.begin, values);
}

}  // namespace ff::tomo
