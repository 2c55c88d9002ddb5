#include "src/tomo/test_objects.hpp"

#include "kernels/core/random.hpp"

namespace ff::tomo {

std::vector<Ellipsoid> absorbing_specimen(const Shape& volume) {
  return specimen(volume, 4 / static_cast<float>(std::max(volume[1], volume[2])));
}

// Ever smaller balls are tried at random places, and kept where they touch no other.
std::vector<Ellipsoid> absorbing_foam(const Shape& volume) {
  constexpr Index tries = 20000;
  const auto side = static_cast<float>(std::min(volume[1], volume[2]));
  const float rod = 0.45F * side;
  const float solid = 4 / side;
  std::vector<Ellipsoid> parts{{0, 0, 0, rod, rod, 1e6, solid}};
  for (Index i = 0; i < tries; ++i) {
    const RandomWords words = random_words(0, 0, i);
    const auto centred = [](std::uint32_t word) {
      return static_cast<float>(uniform(word)) - 0.5F;
    };
    const float radius = 0.1F * side * std::pow(static_cast<float>(i + 4), -0.27F);
    const float x = 2 * rod * centred(words.a);
    const float y = 2 * rod * centred(words.b);
    const float z = (static_cast<float>(volume[0]) + radius) * centred(words.c);
    const float reach = radius + 0.004F * side;
    const auto touches = [&](const Ellipsoid& ball) {
      return std::hypot(ball.x - x, ball.y - y, ball.z - z) < ball.radius_x + reach;
    };
    if (std::hypot(x, y) + reach > 0.99F * rod ||
        std::any_of(parts.begin() + 1, parts.end(), touches))
      continue;
    const bool is_grain = radius < 0.025F * side && uniform(words.d) < 0.08;
    parts.push_back({x, y, z, radius, radius, radius, is_grain ? 0.8F * solid : -solid});
  }
  return parts;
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
