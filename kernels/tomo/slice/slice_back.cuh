#pragma once

#include "kernels/tomo/slice/plane_packing.cuh"

namespace ff::tomo {

/// A view as a block of the back-projector reads it.
struct StagedBackView {
  BackView exact;
  float per_x;
  float per_y;
  int radius;  ///< a block's taps lie within this many columns of its centre
};

/// Back-projects packed rows into slices on the GPU.
class CudaBackProjector {
 public:
  explicit CudaBackProjector(const SliceGeometry& geometry);

  [[nodiscard]] const float* view_weights() const { return weights_.data(); }
  [[nodiscard]] bool supports(Packing packing) const;
  void run(const PackedPlanes& rows, const View<float>& slices) const;

 private:
  [[nodiscard]] int slot_bytes(Packing packing) const;

  Array<StagedBackView> views_;
  Array<float> weights_;
  float gain_ = 0;
  int reach_ = 0;
  int half_window_ = 0;
  bool patches_fit_ = true;
};

}  // namespace ff::tomo
