#include "kernels/core/ellipsoids.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff {

void draw_ellipsoids(const std::vector<Ellipsoid>& ellipsoids, Profile profile, float first_z,
                     const View<float>& slab) {
  const Array<Ellipsoid> shapes = upload(ellipsoids, slab.device());
  for_each(slab.device(), slab.size(),
           loops::DrawVoxel{shapes.data(), shapes.size(), profile, first_z, slab.extent(1),
                            slab.extent(2), slab.data()});
}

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

std::vector<Ellipsoid> specimen(const Shape& volume, float shell_value) {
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
  return scaled(shapes, volume, shell_value);
}

}  // namespace ff
