#include "jobs/tomo/reconstruction.hpp"

#include "jobs/iterations.hpp"
#include "src/io/open_array.hpp"
#include "src/solve/cgls.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/geometry_checks.hpp"
#include "src/tomo/sirt_settings.hpp"
#include "src/tomo/total_variation.hpp"

namespace ff::jobs {

using namespace tomo;

Reconstruction::Reconstruction(const Context& context, MethodSettings& method,
                               VolumeSettings& settings, const ScanInput& input,
                               const Geometry& geometry)
    : context_(context),
      method_(method),
      input_(input),
      footprint_{Task::backproject, settings.compute.projector(context, method.back_projection()),
                 1, 1, &input} {
  if (method.direct()) {
    const auto fbp = std::make_shared<const Fbp>(geometry, fit_orbit(geometry), method.fbp());
    check_coverage(fbp->coverage(), geometry);
    footprint_.filtering = [fbp](const Share& share) { return fbp->bytes(share); };
    return;
  }
  footprint_.task = method.method == Method::tv ? Task::couple : Task::iterate;
  // The other methods' step lengths depend on all slices.
  footprint_.streams = method.method == Method::sirt && is_separable(geometry);
  check_cone_angle(geometry, settings.geometry.source());
  const auto volume = [&](const std::string& name) {
    return name.empty() ? nullptr : shaped(open_volume(name), geometry.volume, "the volume is");
  };
  start_ = volume(method.start);
  if (start_) check_voxels(context.console, *start_, geometry);
  volume_mask_ = volume(method.volume_mask);
  if (!method.projection_mask.empty()) {
    projection_mask_ =
        shaped(as_projections(io::open_array(method.projection_mask), settings.scan.axes),
               geometry.projections(), "the projections are");
  }
  const auto add_arrays = [&](int volumes, int projections) {
    footprint_.volumes += volumes;
    footprint_.projections += projections;
  };
  add_arrays(volume_mask_ ? 1 : 0, projection_mask_ ? 1 : 0);
  if (method.method == Method::sirt) add_arrays(Sirt::domain_arrays, Sirt::range_arrays);
  if (method.method == Method::cgls)
    add_arrays(Cgls<float>::domain_arrays, Cgls<float>::range_arrays);
  if (method.method == Method::tv)
    add_arrays(TotalVariationMethod::domain_arrays, TotalVariationMethod::range_arrays);
}

void Reconstruction::check_coverage(const Coverage& coverage, const Geometry& geometry) const {
  const Console& console = context_.console;
  const double span = coverage.span / radians_per_degree;
  const double needed = coverage.needed / radians_per_degree;
  if (method_.offset_scan && !coverage.full_turn) {
    throw InputError(
        fmt::format("--offset-scan needs a full turn, and the views span {:.0f} degrees.\nCheck "
                    "the angles, or drop it.",
                    span));
  }
  if (needed > 0) console.note("short scan: Parker's weights, over {:.1f} degrees", span);
  if (span < needed - 1) {
    console.warn(
        "this cone needs views over {:.0f} degrees, and they span {:.0f}; --method sirt suits such "
        "scans",
        needed, span);
  } else if (const double gap = coverage.gap / radians_per_degree; gap > 20) {
    console.warn(
        "the views leave a gap of {:.0f} degrees, which FBP turns into streaks; --method sirt "
        "suits such scans",
        gap);
  }
  const double middle = middle_of(geometry.columns);
  if (!method_.offset_scan && coverage.full_turn &&
      std::abs(coverage.axis_column - middle) > middle / 2) {
    console.warn(
        "this is a full turn about an axis near the detector's edge; where only one half turn sees "
        "the sample, it needs --offset-scan");
  }
}

History Reconstruction::run(const Geometry& geometry, const Partition& partition,
                            Hdf5Sink& result) const {
  const VolumeStream stream{
      context_, input_,
      geometry, partition,
      result,   [&](Range slices, const View<float>& values) { mask(geometry, slices, values); }};
  if (!method_.direct()) {
    return stream.solve([&](const Share& share, const View<float>& projections,
                            const View<float>& slab, const std::string& section) {
      return solve(geometry, partition.grid, share, projections, slab, section);
    });
  }
  const Fbp fbp(geometry, fit_orbit(geometry), method_.fbp());
  stream.back_project(method_.name(), fbp.filtered_geometry(), footprint_.projector,
                      [&](const Share& share, Array<float> projections) {
                        return fbp.filtered(share, std::move(projections));
                      });
  return {};
}

void Reconstruction::run(const Geometry& geometry, const RankGrid& grid, const Share& share,
                         Array<float> projections, const View<float>& slab) const {
  if (method_.direct()) {
    const Fbp fbp(geometry, fit_orbit(geometry), method_.fbp());
    Projector(fbp.filtered_geometry(), share, grid, footprint_.projector)
        .adjoint(fbp.filtered(share, std::move(projections)), slab);
  } else {
    std::ignore = solve(geometry, grid, share, projections, slab, "trial");
  }
  mask(geometry, share.slices, slab);
}

void Reconstruction::mask(const Geometry& geometry, Range slices, const View<float>& values) const {
  if (method_.circular_mask) zero_uncovered(geometry, method_.offset_scan, slices.begin, values);
}

History Reconstruction::solve(const Geometry& geometry, const RankGrid& grid, const Share& share,
                              const View<const float>& projections, const View<float>& volume,
                              const std::string& section) const {
  const Box slab = volume_box(geometry, share);
  const bool whole = share.all_slices.size() == geometry.volume[0];
  Projector projector(geometry, share, grid, footprint_.projector);
  fill(volume, 0);
  if (start_) copy(load_finite(context_, start_, slab, grid.column), volume);
  const auto load_mask = [&](const io::Source& source, const Box& box,
                             const Communicator& holders) {
    if (!source) return Array<float>();
    Array<float> mask = load_finite(context_, source, box, holders);
    binarize(mask);
    if (whole && holders.allreduce(dot(mask, mask)) == 0)
      context_.console.warn("{} is 0 everywhere, so the result is the start", source->name());
    return mask;
  };
  const Array<float> volume_mask = load_mask(volume_mask_, slab, grid.column);
  const Array<float> projection_mask =
      load_mask(projection_mask_, projection_box(geometry, share), projector.range().holders);
  const Constraints constraints{volume_mask, projection_mask, method_.bounds()};

  const auto run = [&](IterativeMethod& solver) {
    return run_iterations(context_, solver,
                          whole ? method_.name() : method_.name() + ", " + section,
                          method_.iterations.value_or(0), section);
  };
  if (method_.method == Method::sirt) {
    Sirt solver(projector, projections, volume, constraints,
                sirt_settings(geometry, method_.back_projection(), volume_mask.given(),
                              method_.relaxation.value_or(1)));
    return run(solver);
  }
  if (method_.method == Method::cgls) {
    Cgls<float> solver(projector, projections, volume, constraints);
    return run(solver);
  }
  TotalVariationMethod solver(projector, projections, volume, constraints,
                              {method_.lambda, method_.lambda_relative}, geometry);
  if (!method_.lambda) context_.console.note("lambda: {:.4g}", solver.lambda());
  if (!method_.lambda_relative) method_.lambda = solver.lambda();
  return run(solver);
}

}  // namespace ff::jobs
