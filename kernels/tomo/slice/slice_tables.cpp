#include "kernels/tomo/slice/slice_tables.hpp"

namespace ff::tomo {

BackTables back_tables(const SliceGeometry& geometry) {
  BackTables tables;
  for (const SliceView& view : geometry.views) {
    tables.gain = std::max(tables.gain, static_cast<float>(view.back_weight));
    tables.reach = std::max(tables.reach, static_cast<int>(std::ceil(view.back_width - 1e-7)));
  }
  for (const SliceView& view : geometry.views) {
    tables.views.push_back({to_fixed(view.per_x), to_fixed(view.per_y), to_fixed(view.offset),
                            static_cast<float>(1 / view.back_width)});
    tables.weights.push_back(static_cast<float>(view.back_weight / tables.gain));
  }
  return tables;
}

std::vector<ForwardView> forward_table(const SliceGeometry& geometry) {
  std::vector<ForwardView> table;
  for (const SliceView& view : geometry.views) {
    // Solve column = along position + across line + offset for the position.
    const bool along_y = std::abs(view.per_y) > std::abs(view.per_x);
    const double along = along_y ? view.per_y : view.per_x;
    const double across = along_y ? view.per_x : view.per_y;
    const bool reversed = along < 0;
    const double first_column = reversed ? static_cast<double>(geometry.columns - 1) : 0;
    table.push_back({to_fixed(1 / std::abs(along)), to_fixed(-across / along),
                     to_fixed((first_column - view.offset) / along),
                     static_cast<float>(view.ray_step), static_cast<int>(table.size()), along_y,
                     reversed});
  }
  return table;
}

PlaneTaps plane_taps(PlaneBlend blend, Index plane, Index source_planes) {
  const double peak = blend.origin + blend.step * static_cast<double>(plane);
  const double first = std::max(0.0, std::floor(peak - blend.width) + 1);
  const double end = std::min(static_cast<double>(source_planes), std::ceil(peak + blend.width));
  if (end <= first) return {};
  return {static_cast<int>(first), static_cast<int>(end - first), static_cast<float>(peak - first),
          static_cast<float>(1 / blend.width)};
}

PlaneStack slices_of(const View<const float>& volume) {
  return {.data = volume.data(),
          .planes = volume.extent(0),
          .plane_stride = volume.extent(1) * volume.extent(2),
          .lines = static_cast<int>(volume.extent(1)),
          .line_stride = volume.extent(2),
          .length = static_cast<int>(volume.extent(2)),
          .line_weights = nullptr};
}

PlaneStack rows_of(const View<const float>& projections, const float* view_weights) {
  return {.data = projections.data(),
          .planes = projections.extent(1),
          .plane_stride = projections.extent(2),
          .lines = static_cast<int>(projections.extent(0)),
          .line_stride = projections.extent(1) * projections.extent(2),
          .length = static_cast<int>(projections.extent(2)),
          .line_weights = view_weights};
}

int float_depth(Index remaining) {
  if (remaining > 8) return 16;
  return remaining > 2 ? 4 : static_cast<int>(std::max<Index>(remaining, 1));
}

Index planes_per_pass(Device device) {
  return dispatch(device, [](auto backend) { return planes_per_pass(backend); });
}

Index slice_projector_bytes(Device device, PlaneSize slice, PlaneSize sinogram, Index planes) {
  return dispatch(device, [&](auto backend) {
    return std::max(packed_bytes(backend, slice, planes), packed_bytes(backend, sinogram, planes));
  });
}

std::unique_ptr<SliceProjector> make_slice_projector(Device device, const SliceGeometry& geometry,
                                                     Index planes, Precision precision,
                                                     const Workspace& workspace) {
  ensure(!geometry.views.empty(), "a slice projector needs a view");
  return dispatch(device, [&](auto backend) {
    return make_slice_projector(backend, geometry, planes, precision, workspace);
  });
}

}  // namespace ff::tomo
