// The tables and the arithmetic that the CPU and CUDA slice projectors share.
#pragma once

#include "kernels/tomo/fixed_point.hpp"
#include "kernels/tomo/slice/slice_projector.hpp"

namespace ff::tomo {

/// Back-projection: voxel (y, x) reads around the column per_x x + per_y y + offset.
struct alignas(16) BackView {
  Fixed per_x;
  Fixed per_y;
  Fixed offset;
  float inverse_width;
};

struct BackTables {
  std::vector<BackView> views;
  std::vector<float> weights;  ///< per view, at most 1
  float gain = 0;              ///< the factor taken out of the weights
  int reach = 1;  ///< the taps at u are the columns floor(u) + 1 - reach, ..., floor(u) + reach
};

/// Forward projection: a ray steps over the lines of voxels that it crosses most steeply, and
/// meets line l at per_ray ray + per_line l + offset. Rays are numbered so that per_ray > 0.
struct ForwardView {
  Fixed per_ray;
  Fixed per_line;
  Fixed offset;
  float ray_step;
  int view;
  bool lines_run_along_y;
  bool rays_reversed;  ///< ray i is column columns - 1 - i
};

BackTables back_tables(const SliceGeometry& geometry);
std::vector<ForwardView> forward_table(const SliceGeometry& geometry);

/// The source planes of one blended plane.
struct PlaneTaps {
  int first = 0;
  int count = 0;
  float distance = 0;  ///< from the first of them to the tent's peak
  float inverse_width = 1;

  [[nodiscard]] FF_HD float weight(int tap) const {
    return tent(distance - static_cast<float>(tap), inverse_width);
  }
};

PlaneTaps plane_taps(PlaneBlend blend, Index plane, Index source_planes);

/// A volume or projections, seen as planes (z or row) of lines (y or view) of positions.
struct PlaneStack {
  const float* data;
  Index planes;
  Index plane_stride;
  int lines;
  Index line_stride;
  int length;
  const float* line_weights;  ///< may be null

  [[nodiscard]] FF_HD float at(int plane, int line, int position) const {
    return data[plane * plane_stride + line * line_stride + position];
  }

  [[nodiscard]] float blended(const PlaneTaps& taps, int line, int position) const {
    float value = 0;
    for (int tap = 0; tap < taps.count; ++tap)
      value += taps.weight(tap) * at(taps.first + tap, line, position);
    return line_weights == nullptr ? value : value * line_weights[line];
  }
};

PlaneStack slices_of(const View<const float>& volume);
PlaneStack rows_of(const View<const float>& projections, const float* view_weights);

/// How many planes the float32 kernels take next, when `remaining` are left: 1, 2, 4 or 16.
int float_depth(Index remaining);

Index planes_per_pass(Cpu);
Index planes_per_pass(Cuda);
Index packed_bytes(Cpu, PlaneSize size, Index planes);
Index packed_bytes(Cuda, PlaneSize size, Index planes);
std::unique_ptr<SliceProjector> make_slice_projector(Cpu, const SliceGeometry& geometry,
                                                     Index planes, Precision precision,
                                                     const Workspace& workspace);
std::unique_ptr<SliceProjector> make_slice_projector(Cuda, const SliceGeometry& geometry,
                                                     Index planes, Precision precision,
                                                     const Workspace& workspace);

}  // namespace ff::tomo
