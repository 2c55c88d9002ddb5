// Penalties R(x) on real or complex images, along any of their axes.
#pragma once

#include "kernels/solve/sparsity.hpp"
#include "src/core/halo.hpp"
#include "src/core/state.hpp"

namespace ff {

class Penalty {
 public:
  virtual ~Penalty() = default;

  /// The proximal map: replaces v by the x that minimises |x - v|^2 / 2 + weight R(x).
  virtual void prox(float weight, const View<float>& image) = 0;

  /// Saves or restores what one call of `prox` leaves to the next.
  virtual void visit(State& state) = 0;
};

/// Isotropic total variation: the sum over voxels of the length of the gradient, in backward
/// differences. For images [frame, z, y, x], the axes {0} make it temporal, and {1, 2, 3} spatial.
class TotalVariation final : public Penalty {
 public:
  struct Settings {
    std::vector<int> axes;     ///< along which it takes differences; ranks may split only axis 0
    bool periodic = true;      ///< differences wrap round the faces
    View<const float> mask{};  ///< a real image keeps its values where this is 0
    Bounds bounds{};           ///< and stays within these
  };

  /// Arrays that it allocates, of the image's size.
  static constexpr int arrays(int axes) { return axes + 1; }

  TotalVariation(const Space& images, Settings settings);

  /// Takes a few steps of projected gradients on the dual problem, from where the last call ended.
  void prox(float weight, const View<float>& image) override;

  void visit(State& state) override { state.array("dual field", field_, fields_); }

 private:
  void subtract_divergence_from(const View<const float>& image, const View<float>& result) const;

  Settings settings_;
  Voxels voxels_;
  Space fields_;  ///< [axis, ...]
  Array<float> field_;
  Array<float> estimate_;
  std::optional<Halo> halo_;
};

/// The L1 norm of the detail coefficients of the orthonormal Daubechies wavelet with four taps.
class WaveletSparsity final : public Penalty {
 public:
  struct Settings {
    std::vector<int> axes;  ///< along which it transforms; ranks must not split them
    bool shifts = false;    ///< cycle spinning: each call shifts the wavelets at random
    std::uint64_t seed = 0;
  };

  WaveletSparsity(const Space& images, Settings settings);

  void prox(float weight, const View<float>& image) override;

  void visit(State& state) override { state.value("shifts", calls_); }

 private:
  /// The lattice of all voxels, with a new random origin if the wavelets shift.
  Lattice next_lattice();

  Settings settings_;
  Voxels voxels_;
  std::uint64_t calls_ = 0;
};

/// The sum of penalties, each with a weight.
class PenaltySum final : public Penalty {
 public:
  /// Arrays that it allocates, of the image's size.
  static constexpr int arrays(int terms) { return terms - 1; }

  explicit PenaltySum(Space images) : space_(std::move(images)) {}

  void add(double weight, std::unique_ptr<Penalty> penalty);

  /// One sweep of Dykstra's method, from where the last call ended. Repeated, it gives the proximal
  /// map of the sum, which one term's map after another's does not.
  void prox(float weight, const View<float>& image) override;

  void visit(State& state) override;

 private:
  struct Term {
    double weight;
    std::unique_ptr<Penalty> penalty;
    Array<float> taken;  ///< from the image by its last prox; the first term needs none
  };

  Space space_;
  std::vector<Term> terms_;
};

}  // namespace ff
