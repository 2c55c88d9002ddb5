#include "src/solve/penalties.hpp"

#include <algorithm>

#include "kernels/core/random.hpp"

namespace ff {

TotalVariation::TotalVariation(const Voxels& voxels, Device device, View<const float> mask,
                               Bounds bounds)
    : voxels_(voxels),
      mask_(std::move(mask)),
      bounds_(bounds),
      field_(zeros<float>({3, voxels.count() * voxels.parts}, device)),
      estimate_({voxels.count() * voxels.parts}, device) {}

void TotalVariation::prox(float weight, const View<float>& image) {
  constexpr int steps = 8;
  const auto axes = std::ranges::count_if(voxels_.sides, [](Index side) { return side > 1; });
  const float step = 0.25F / static_cast<float>(std::max<Index>(axes, 1));  // 1 / |D|^2
  for (int i = 0; i < steps; ++i) {
    subtract_divergence(voxels_, image, field_, mask_, bounds_, estimate_);
    add_gradient(voxels_, estimate_, step, weight, field_);
  }
  subtract_divergence(voxels_, image, field_, mask_, bounds_, image);
}

WaveletSparsity::WaveletSparsity(const Voxels& voxels, bool shifts, std::uint64_t seed)
    : voxels_(voxels), shifts_(shifts), seed_(seed) {}

// The four taps are (cos 15 cos 60, cos 15 sin 60, sin 15 sin 60, -sin 15 cos 60) in degrees, so
// two reflections of pairs apply them in place, and leave the smooth part at every other point.
void WaveletSparsity::prox(float weight, const View<float>& image) {
  constexpr Index fewest_points = 16;  // that a level still halves
  const RandomWords words = shifts_ ? random_words(seed_, 0, calls_++) : RandomWords{};
  Lattice lattice{
      {words.a % voxels_.sides[0], words.b % voxels_.sides[1], words.c % voxels_.sides[2]},
      {1, 1, 1}};
  std::vector<std::pair<Lattice, Reflection>> passes;
  for (int level = 0;
       level == 0 || lattice.points(voxels_, 0) >= fewest_points ||
       lattice.points(voxels_, 1) >= fewest_points || lattice.points(voxels_, 2) >= fewest_points;
       ++level) {
    Lattice coarser = lattice;
    for (int axis = 0; axis < 3; ++axis) {
      if (lattice.points(voxels_, axis) < (level == 0 ? 4 : fewest_points)) continue;
      passes.emplace_back(lattice, Reflection{axis, 1, 0.5F, 0.8660254038F});
      passes.emplace_back(lattice, Reflection{axis, 3, 0.9659258263F, 0.2588190451F});
      coarser.spacing[axis] *= 2;
    }
    lattice = coarser;
  }
  for (const auto& [points, pairs] : passes) reflect_pairs(voxels_, points, pairs, image);
  soft_threshold(voxels_, lattice, weight, image);
  std::reverse(passes.begin(), passes.end());
  for (const auto& [points, pairs] : passes) reflect_pairs(voxels_, points, pairs, image);
}

}  // namespace ff
