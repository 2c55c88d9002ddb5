// Projectors for parallel rays that are perpendicular to z. Every slice then has the same 2-D
// weights, and a projection is an interpolation along z (a blend) followed by that 2-D operator. A
// *plane* is a slice of the volume, or the sinogram of one detector row. A *tap* is one input of an
// interpolation.
#pragma once

#include <memory>
#include <vector>

#include "kernels/core/array.hpp"
#include "kernels/tomo/precision.hpp"
#include "kernels/tomo/workspace.hpp"

namespace ff::tomo {

/// One view of a slice: voxel (y, x) lands on the fractional column per_x x + per_y y + offset.
struct SliceView {
  double per_x;
  double per_y;
  double offset;
  double ray_step;     ///< forward: a ray's length between two lines of voxels
  double back_weight;  ///< back: the height of the tent that interpolates the columns
  double back_width;   ///< back: its half-width, in columns
};

struct SliceGeometry {
  Index ny;
  Index nx;
  Index columns;
  std::vector<SliceView> views;
};

/// The supported range of max(|per_x|, |per_y|). It bounds the windows that the GPU stages.
constexpr double least_columns_per_voxel = 1.0 / 96;
constexpr double most_columns_per_voxel = 64;

/// Result plane k is the sum of the source planes j, each with the weight
/// max(0, 1 - |origin + step k - j| / width).
struct PlaneBlend {
  double origin;
  double step;
  double width;
};

class SliceProjector {
 public:
  virtual ~SliceProjector() = default;

  /// Joseph's method. Overwrites `rows` of projections [view, row, column] from volume [z, y, x].
  virtual void forward(const View<const float>& volume, PlaneBlend slices_to_row, Range rows,
                       const View<float>& projections) = 0;

  /// Overwrites `slices` of the volume with the sum over the views.
  virtual void back(const View<const float>& projections, PlaneBlend rows_to_slice, Range slices,
                    const View<float>& volume) = 0;
};

/// How many planes the kernels take at a time: ranges of this length waste nothing.
Index planes_per_pass(Device device);

struct PlaneSize {
  Index lines;
  Index length;
};

/// The memory that a projector holds, where no call covers more than `planes` rows or slices.
Index slice_projector_bytes(Device device, PlaneSize slice, PlaneSize sinogram, Index planes);

std::unique_ptr<SliceProjector> make_slice_projector(Device device, const SliceGeometry& geometry,
                                                     Index planes, Precision precision,
                                                     const Workspace& workspace);

}  // namespace ff::tomo
