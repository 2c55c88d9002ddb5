// The ray projector's kernels. A caller stages a Block, which copies it into the form that the
// kernels read, and then runs kernels that add that block's contribution to the result.
#pragma once

#include <memory>

#include "kernels/tomo/precision.hpp"
#include "kernels/tomo/ray/ray_casting.hpp"
#include "kernels/tomo/ray/voxel_gathering.hpp"
#include "kernels/tomo/workspace.hpp"

namespace ff::tomo {

struct RayGeometry;

enum class Staged : std::uint8_t { volume, projections };

class RayKernels {
 public:
  virtual ~RayKernels() = default;

  /// Call it with an array before any of its blocks is staged. It sets the scale of float16.
  virtual void survey(const View<const float>&) {}

  /// `room` is the size of the largest block of that array. Memory for it is kept.
  virtual void stage(Staged array, const BlockOf<const float>& source, const Block& room) = 0;

  /// Stages a block of the projections, times the transpose's weights of their pixels.
  virtual void stage_weighted(const BlockOf<const float>& source, const Block& room,
                              const GatherPass& pass) = 0;

  virtual void integrate(const CastPass& pass, float* projections) = 0;
  virtual void gather_voxel_driven(const GatherPass& pass) = 0;
  virtual void gather_transposed(const GatherPass& pass) = 0;

  /// The transpose for a deforming sample. It needs no staged block, and adds atomically to `sums`,
  /// which covers a block of the volume.
  virtual void scatter(const CastPass& pass, const float* projections, const PaddedStack& sums) = 0;
};

std::unique_ptr<RayKernels> make_ray_kernels(Cpu, const RayGeometry& geometry, Precision precision,
                                             const Workspace& workspace);
std::unique_ptr<RayKernels> make_ray_kernels(Cuda, const RayGeometry& geometry, Precision precision,
                                             const Workspace& workspace);

namespace loops {

/// Adds scattered sums to their block of the volume, with one call per element.
struct AddStack {
  PaddedStack sums;
  BlockOf<float> target;
  FF_HD void operator()(Index i) const {
    const auto a = static_cast<int>(i % sums.size[0]);
    const auto line = static_cast<int>(i / sums.size[0]);
    const int b = line % sums.size[1];
    const int layer = line / sums.size[1];
    target.at(a, b, layer) += sums.data[sums.index_of(a, b, layer)];
  }
};

}  // namespace loops
}  // namespace ff::tomo
