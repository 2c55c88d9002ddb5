#include "src/tomo/projector.hpp"

#include "kernels/core/device.hpp"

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
      same_slab_(grid.row),
      slices_to_row_(RowMap(geometry).slices_to_row(share.slices, share.rows)),
      rows_to_slice_(RowMap(geometry).rows_to_slice(share.slices, share.rows, settings.back)) {
  if (share.views.empty()) return;
  kernels_ =
      make_slice_projector(settings.device, slice_geometry(geometry, share.views, settings.back),
                           most_planes(share), settings.precision);
}

Index Projector::bytes(const Geometry& geometry, const Share& share, Device device) {
  if (share.views.empty()) return 0;
  return slice_projector_bytes(device, {geometry.volume[1], geometry.volume[2]},
                               {share.views.size(), geometry.columns}, most_planes(share));
}

void Projector::do_forward(const View<const float>& volume, const View<float>& projections) {
  if (!kernels_) return;
  for (const Range rows : pieces_of({0, projections.extent(1)}, planes_per_pass(volume.device()))) {
    kernels_->forward(volume, slices_to_row_, rows, projections);
    report(rows.end, projections.extent(1));
  }
}

void Projector::do_adjoint(const View<const float>& projections, const View<float>& volume) {
  for (const Range slices : pieces_of({0, volume.extent(0)}, planes_per_pass(volume.device()))) {
    if (kernels_) {
      kernels_->back(projections, rows_to_slice_, slices, volume);
    } else {
      fill(volume.part(slices), 0);
    }
    same_slab_.start_sum(volume.part(slices));
    report(slices.end, volume.extent(0));
  }
  same_slab_.finish_sums();
}

void Projector::report(Index done, Index total) const {
  if (!on_progress_) return;
  synchronize(domain().device);
  on_progress_(static_cast<double>(done) / static_cast<double>(total));
}

}  // namespace ff::tomo
