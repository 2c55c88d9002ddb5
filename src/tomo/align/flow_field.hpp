// Key fields while they are being estimated, on the host.
#pragma once

#include "src/tomo/geometry/deformation.hpp"

namespace ff::tomo {

class FlowField {
 public:
  /// Zeros, with a node for every 4 voxels of a volume.
  FlowField(Index keys, const Shape& volume);

  /// Other `fields` of the same space, which count in the voxels of `their_volume`.
  FlowField(const KeyFields& fields, const Shape& their_volume, const Shape& volume);

  /// [component, z, y, x], of one key.
  [[nodiscard]] const Shape& shape() const { return shape_; }

  [[nodiscard]] KeyFields keys() const;

  /// In voxels rms, over the later keys, where the volume has edges.
  struct Step {
    double change;
    double size;  ///< of the new field
  };

  /// Takes a step of optical flow from mean_flow_terms: the `squares`, and each key's `products`.
  /// They are smoothed by that many voxels. Key 0 stays 0, and no key folds.
  Step step(std::vector<float> squares, std::vector<std::vector<float>> products, double smoothing);

 private:
  /// Each component, with a Gaussian of that many voxels.
  void smooth(double voxels, std::vector<float>& values) const;

  /// The largest sum over the axes of a component's slopes. Under 1, a field has an inverse.
  [[nodiscard]] float steepness(const std::vector<float>& key) const;

  Shape volume_;
  Shape shape_;
  std::vector<std::vector<float>> keys_;
};

}  // namespace ff::tomo
