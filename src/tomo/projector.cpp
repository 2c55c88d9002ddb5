#include "src/tomo/projector.hpp"

#include "src/tomo/geometry/deformation.hpp"
#include "src/tomo/geometry/ray_geometry.hpp"

namespace ff::tomo {
namespace {

Index most_planes(const Share& share) {
  return std::max(share.rows.size(), share.slices.size());
}

Share all_shares(const Geometry& geometry, const Share& one) {
  return {{0, std::ssize(geometry.views)}, one.all_rows, one.all_slices};
}

}  // namespace

void make_room(Array<float>& buffer, Index values, Device device) {
  if (buffer.given() && buffer.size() >= values) return;
  buffer = {};
  buffer = zeros<float>({values}, device);
}

Projector::Projector(const Geometry& geometry, const Share& share, const RankGrid& grid,
                     ProjectorSettings settings, const Projector* sibling)
    : SlabProjector(part_of_space(volume_box(geometry, share),
                                  volume_box(geometry, all_shares(geometry, share)),
                                  settings.device, grid.column),
                    part_of_space(projection_box(geometry, share),
                                  projection_box(geometry, all_shares(geometry, share)),
                                  settings.device, share.partial ? grid.row : grid.all)),
      same_slab_(grid.row),
      workspace_(sibling != nullptr ? sibling->workspace_ : Workspace()) {
  if (share.partial) same_views_ = grid.column;
  if (!is_about_z(geometry)) {
    RayGeometry rays = ray_geometry(geometry, share, settings.back);
    if (geometry.deformation) {
      fields_ = sibling != nullptr ? sibling->fields_
                                   : std::make_shared<const std::array<Array<Shift>, 2>>(std::array{
                                         geometry.deformation->field.upload(settings.device),
                                         geometry.deformation->inverse.upload(settings.device)});
      rays.field = (*fields_)[0];
      rays.inverse_field = (*fields_)[1];
    }
    by_rays_ = std::make_unique<RayProjector>(settings.device, std::move(rays), settings.precision,
                                              workspace_);
  } else if (!share.views.empty()) {
    const RowMap map(geometry);
    slices_to_row_ = map.slices_to_row(share.slices, share.rows);
    rows_to_slice_ = map.rows_to_slice(share.slices, share.rows, settings.back);
    by_slices_ =
        make_slice_projector(settings.device, slice_geometry(geometry, share.views, settings.back),
                             most_planes(share), settings.precision, workspace_);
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

// Each chunk may stage the slab across other axes.
Index Projector::bytes_in_chunks(const Geometry& geometry, const Share& share, Index views,
                                 ProjectorSettings settings) {
  Share chunk = share;
  chunk.views.end = std::min(share.views.begin + views, share.views.end);
  return bytes(geometry, chunk, settings, Task::iterate) +
         bytes(geometry, share, settings, Task::project) -
         bytes(geometry, chunk, settings, Task::project);
}

void Projector::do_forward(const View<const float>& volume, const View<float>& projections) {
  if (by_rays_) by_rays_->forward(volume, projections, [&](double done) { report(done); });
  if (by_slices_) {
    const Index all = projections.extent(1);
    for (const Range rows : split_range({0, all}, planes_per_pass(volume.device()))) {
      by_slices_->forward(volume, slices_to_row_, rows, projections);
      report(static_cast<double>(rows.end) / static_cast<double>(all));
    }
  }
  if (same_views_) same_views_->allreduce(projections);
}

void Projector::do_adjoint(const View<const float>& projections, const View<float>& volume) {
  const auto start_allreduce = [&](Range slices) {
    same_slab_.start_allreduce(volume.part(slices));
  };
  if (by_rays_) {
    zero_bytes(volume.data(), volume.device(), volume.bytes());
    by_rays_->add_back(projections, volume, [&](double done) { report(done); }, start_allreduce);
  } else {
    for (const Range slices :
         split_range({0, volume.extent(0)}, planes_per_pass(volume.device()))) {
      if (by_slices_) {
        by_slices_->back(projections, rows_to_slice_, slices, volume);
      } else {
        fill(volume.part(slices), 0);
      }
      start_allreduce(slices);
      report(static_cast<double>(slices.end) / static_cast<double>(volume.extent(0)));
    }
  }
  same_slab_.finish();
}

void Projector::add_adjoint(const View<const float>& projections, const View<float>& volume) {
  ensure(by_rays_ && same_slab_.size() == 1, "only a lone ray projector adds to a slab");
  by_rays_->add_back(projections, volume, [&](double done) { report(done); }, [](Range) {});
}

void Projector::report(double done) const {
  if (on_progress_) on_progress_(done);
}

}  // namespace ff::tomo
