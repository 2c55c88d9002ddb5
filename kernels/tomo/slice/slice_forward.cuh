#pragma once

#include "kernels/tomo/slice/forward_tiles.hpp"
#include "kernels/tomo/slice/plane_packing.cuh"

namespace ff::tomo {

/// Projects packed slices into detector rows on the GPU.
class CudaForwardProjector {
 public:
  explicit CudaForwardProjector(const SliceGeometry& geometry);

  [[nodiscard]] bool supports(Packing packing) const;
  void run(const PackedPlanes& slices, Index first_row, const View<float>& projections) const;

 private:
  Array<ForwardGroup> groups_;
  Array<ForwardTile> tiles_;
  Array<unsigned> counters_;  ///< see BlockOrder
  int bands_ = 0;
  int window_ = 0;
  bool rays_fit_ = true;
};

}  // namespace ff::tomo
