#include "src/tomo/test_objects.hpp"

namespace ff::tomo {

std::vector<Ellipsoid> absorbing_specimen(const Shape& volume) {
  return specimen(volume, 4 / static_cast<float>(std::max(volume[1], volume[2])));
}

std::vector<Ellipsoid> benchmark_blobs(const Shape& volume) {
  return scaled({{0.00F, 0.00F, 0.00F, 0.16F, 0.16F, 0.16F, 1.0F},
                 {0.20F, -0.10F, 0.15F, 0.05F, 0.05F, 0.05F, 0.8F},
                 {-0.15F, 0.22F, -0.20F, 0.03F, 0.03F, 0.03F, 1.5F}},
                volume, 1);
}

}  // namespace ff::tomo
