#include "src/tomo/projector.hpp"

#include "kernels/core/device.hpp"
#include "src/tomo/deformation.hpp"
#include "src/tomo/ray_geometry.hpp"

namespace ff::tomo {
namespace {

Index most_planes(const Share& share) {
  return std::max(share.rows.size(), share.slices.size());
}

}  // namespace

Projector::Projector(const Geometry& geometry, const Share& share, const RankGrid& grid,
                     ProjectorSettings settings)
    : LinearOperator({shape_of(volume_box(geometry, share)), settings.device, grid.column},
                     {shape_of(projection_box(geometry, share)), settings.device, grid.all}),
      same_slab_(grid.row) {
  if (!is_about_z(geometry)) {
    RayGeometry rays = ray_geometry(geometry, share, settings.back);
    if (geometry.deformation) {
      rays.field = field_ = geometry.deformation->field.upload(settings.device);
      rays.inverse_field = inverse_field_ = geometry.deformation->inverse.upload(settings.device);
    }
    // The transpose has float32 weights, and only a forward projection with the same is its match.
    by_rays_ = std::make_unique<RayProjector>(
        settings.device, std::move(rays),
        settings.back == BackProjection::matched ? Precision::full : settings.precision);
  } else if (!share.views.empty()) {
    const RowMap map(geometry);
    slices_to_row_ = map.slices_to_row(share.slices, share.rows);
    rows_to_slice_ = map.rows_to_slice(share.slices, share.rows, settings.back);
    by_slices_ =
        make_slice_projector(settings.device, slice_geometry(geometry, share.views, settings.back),
                             most_planes(share), settings.precision);
  }
}

Index Projector::bytes(const Geometry& geometry, const Share& share, ProjectorSettings settings,
                       Task task) {
  if (share.views.empty()) return 0;
  if (is_about_z(geometry)) {
    return slice_projector_bytes(settings.device, {geometry.volume[1], geometry.volume[2]},
                                 {share.views.size(), geometry.columns}, most_planes(share));
  }
  RayGeometry rays = ray_geometry(geometry, share, settings.back);
  Index nodes = 0;
  if (geometry.deformation) {
    rays.field = geometry.deformation->field.view();
    nodes = rays.field.size() + geometry.deformation->inverse.view().size();
  }
  return RayProjector::bytes(settings.device, rays, task != Task::backproject,
                             task != Task::project) +
         nodes * Index{sizeof(Shift)};
}

void Projector::do_forward(const View<const float>& volume, const View<float>& projections) {
  if (by_rays_) by_rays_->forward(volume, projections, [&](double done) { report(done); });
  if (!by_slices_) return;
  for (const Range rows : pieces_of({0, projections.extent(1)}, planes_per_pass(volume.device()))) {
    by_slices_->forward(volume, slices_to_row_, rows, projections);
    report(static_cast<double>(rows.end) / static_cast<double>(projections.extent(1)));
  }
}

void Projector::do_adjoint(const View<const float>& projections, const View<float>& volume) {
  const auto start_sum = [&](Range slices) { same_slab_.start_sum(volume.part(slices)); };
  if (by_rays_) {
    by_rays_->back(projections, volume, [&](double done) { report(done); }, start_sum);
  } else {
    for (const Range slices : pieces_of({0, volume.extent(0)}, planes_per_pass(volume.device()))) {
      if (by_slices_) {
        by_slices_->back(projections, rows_to_slice_, slices, volume);
      } else {
        fill(volume.part(slices), 0);
      }
      start_sum(slices);
      report(static_cast<double>(slices.end) / static_cast<double>(volume.extent(0)));
    }
  }
  same_slab_.finish_sums();
}

void Projector::report(double done) const {
  if (!on_progress_) return;
  synchronize(domain().device);
  on_progress_(done);
}

}  // namespace ff::tomo
