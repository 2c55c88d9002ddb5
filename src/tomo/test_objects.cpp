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

KeyFields test_warp(const Shape& volume, double largest) {
  constexpr Index side = 8;
  constexpr Index per_key = side * side * side;
  const double lift =
      std::min(1.0, static_cast<double>(volume[0] - 1) / static_cast<double>(volume[2]));
  const auto place = [](Index node) {
    return static_cast<double>(2 * (node % side) + 1 - side) / (side - 1);
  };
  std::vector<Shift> nodes(2 * per_key);
  for (Index node = 0; node < per_key; ++node) {
    const double x = place(node);
    const double y = place(node / side);
    const double z = lift * place(node / side / side);
    nodes[per_key + node] = {
        static_cast<float>(largest * (0.6 * y + 0.4 * (1 - y * y) * x - 0.4 * y * y * y * y)),
        static_cast<float>(largest * (0.5 - 0.5 * x * x - 0.3 * x + 0.2 * z)),
        static_cast<float>(largest * (0.2 * lift * x - 0.4 * z))};
  }
  return {{2, side, side, side}, std::move(nodes)};
}

}  // namespace ff::tomo
