// Penalties R(x) on a whole image, real or complex.
#pragma once

#include "kernels/solve/sparsity.hpp"
#include "src/core/state.hpp"

namespace ff {

class Penalty {
 public:
  virtual ~Penalty() = default;

  /// Replaces v by the x that minimises |x - v|^2 / 2 + weight R(x).
  virtual void prox(float weight, const View<float>& image) = 0;

  /// What one call leaves to the next.
  virtual void visit(State& state) = 0;
};

/// The sum over voxels of the length of the gradient, in backward differences.
class TotalVariation final : public Penalty {
 public:
  /// Arrays that it allocates, of the image's size.
  static constexpr int arrays = 4;

  /// A real image stays within the bounds, and keeps its values where the mask, if given, is 0.
  TotalVariation(const Voxels& voxels, Device device, View<const float> mask = {},
                 Bounds bounds = {});

  /// Takes a few steps on the dual problem, from where the last call ended.
  void prox(float weight, const View<float>& image) override;
  void visit(State& state) override { state.array("dual field", field_); }

 private:
  Voxels voxels_;
  View<const float> mask_;
  Bounds bounds_;
  Array<float> field_;
  Array<float> estimate_;
};

/// The L1 norm of the details of an orthonormal transform with Daubechies' four taps.
class WaveletSparsity final : public Penalty {
 public:
  /// With `shifts`, each call moves the wavelets to a new random place, which hides their blocks.
  WaveletSparsity(const Voxels& voxels, bool shifts, std::uint64_t seed);

  void prox(float weight, const View<float>& image) override;
  void visit(State& state) override { state.value("shifts", calls_); }

 private:
  Voxels voxels_;
  bool shifts_;
  std::uint64_t seed_;
  std::uint64_t calls_ = 0;
};

}  // namespace ff
