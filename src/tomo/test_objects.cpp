#include "src/tomo/test_objects.hpp"

namespace ff::tomo {
namespace {

/// From fractions of the volume's sides to voxels.
std::vector<Ellipsoid> scaled(std::vector<Ellipsoid> shapes, const Shape& volume, float value) {
  const auto nz = static_cast<float>(volume[0]);
  const auto ny = static_cast<float>(volume[1]);
  const auto nx = static_cast<float>(volume[2]);
  for (Ellipsoid& shape : shapes) {
    shape = {shape.x * nx,        shape.y * ny,        shape.z * nz,       shape.radius_x * nx,
             shape.radius_y * ny, shape.radius_z * nz, shape.value * value};
  }
  return shapes;
}

}  // namespace

std::vector<Ellipsoid> specimen(const Shape& volume) {
  std::vector<Ellipsoid> shapes{
      {0.01F, 0.00F, 0.0F, 0.41F, 0.35F, 0.80F, 1.0F},
      {0.01F, 0.00F, 0.0F, 0.38F, 0.32F, 0.74F, -0.6F},
      {-0.15F, -0.08F, 0.1F, 0.10F, 0.14F, 0.35F, 0.3F},
      {0.16F, -0.12F, -0.1F, 0.11F, 0.06F, 0.30F, -0.4F},
      {0.08F, 0.02F, 0.15F, 0.05F, 0.05F, 0.25F, 0.6F},
      {0.25F, 0.05F, -0.05F, 0.04F, 0.07F, 0.20F, 0.1F},
  };
  for (int bead = 0; bead < 5; ++bead) {
    const auto number = static_cast<float>(bead);
    const float radius = 0.03F - 0.005F * number;
    shapes.push_back({-0.14F + 0.07F * number, 0.19F, 0, radius, radius, 0.3F, 0.5F});
  }
  return scaled(shapes, volume, 4 / static_cast<float>(std::max(volume[1], volume[2])));
}

std::vector<Ellipsoid> benchmark_blobs(const Shape& volume) {
  return scaled({{0.00F, 0.00F, 0.00F, 0.16F, 0.16F, 0.16F, 1.0F},
                 {0.20F, -0.10F, 0.15F, 0.05F, 0.05F, 0.05F, 0.8F},
                 {-0.15F, 0.22F, -0.20F, 0.03F, 0.03F, 0.03F, 1.5F}},
                volume, 1);
}

}  // namespace ff::tomo
