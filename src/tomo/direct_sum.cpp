#include "src/tomo/direct_sum.hpp"

#include <array>
#include <cmath>

namespace ff::tomo {
namespace {

Vector3 operator+(Vector3 a, Vector3 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
Vector3 operator*(double factor, Vector3 a) {
  return {factor * a.x, factor * a.y, factor * a.z};
}
double dot(Vector3 a, Vector3 b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

Vector3 cross(Vector3 a, Vector3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

double from_middle(Index index, Index count) {
  return static_cast<double>(index) - middle_of(count);
}

/// Zeros lie outside the array of `lengths`.
template <class Value>
double bilinear(std::array<double, 2> position, std::array<Index, 2> lengths, Value value) {
  double sum = 0;
  for (const double a : {std::floor(position[0]), std::floor(position[0]) + 1}) {
    for (const double b : {std::floor(position[1]), std::floor(position[1]) + 1}) {
      const double weight = (1 - std::abs(position[0] - a)) * (1 - std::abs(position[1] - b));
      const auto i = static_cast<Index>(a);
      const auto j = static_cast<Index>(b);
      if (weight > 1e-12 && i >= 0 && i < lengths[0] && j >= 0 && j < lengths[1]) {
        sum += weight * value(i, j);
      }
    }
  }
  return sum;
}

}  // namespace

double forward_at(const Geometry& geometry, const Lookup& volume, Index view, Index row,
                  Index column) {
  const ViewVectors& vectors = geometry.views[view];
  const Vector3 pixel = vectors.middle + from_middle(column, geometry.columns) * vectors.u +
                        from_middle(row, geometry.rows) * vectors.v;
  // From here on in voxels, and in the order x, y, z.
  const auto in_voxels = [&](Vector3 a) {
    return std::array{a.x / geometry.voxel.x, a.y / geometry.voxel.y, a.z / geometry.voxel.z};
  };
  const std::array lengths{geometry.volume[2], geometry.volume[1], geometry.volume[0]};
  const std::array start = in_voxels(pixel);
  const std::array ray = in_voxels(vectors.ray);
  std::size_t main = 0;
  for (const std::size_t axis : {1, 2}) {
    if (std::abs(ray[axis]) > std::abs(ray[main])) main = axis;
  }
  const std::size_t a = (main + 1) % 3;
  const std::size_t b = (main + 2) % 3;

  double sum = 0;
  for (Index plane = 0; plane < lengths[main]; ++plane) {
    const double t = (from_middle(plane, lengths[main]) - start[main]) / ray[main];
    sum += bilinear({start[a] + t * ray[a] + middle_of(lengths[a]),
                     start[b] + t * ray[b] + middle_of(lengths[b])},
                    {lengths[a], lengths[b]}, [&](Index i, Index j) {
                      std::array<Index, 3> voxel{};
                      voxel[main] = plane;
                      voxel[a] = i;
                      voxel[b] = j;
                      return volume(voxel[2], voxel[1], voxel[0]);
                    });
  }
  return sum * std::sqrt(dot(vectors.ray, vectors.ray)) / std::abs(ray[main]);
}

double back_at(const Geometry& geometry, const Lookup& projections, Index z, Index y, Index x) {
  const Vector3 size = geometry.voxel;
  const Vector3 voxel{from_middle(x, geometry.volume[2]) * size.x,
                      from_middle(y, geometry.volume[1]) * size.y,
                      from_middle(z, geometry.volume[0]) * size.z};
  double sum = 0;
  for (Index view = 0; view < std::ssize(geometry.views); ++view) {
    // Cramer's rule for voxel = middle + column u + row v + t ray.
    const auto& [ray, middle, u, v] = geometry.views[view];
    const Vector3 offset = voxel + -1 * middle;
    const Vector3 normal = cross(u, v);
    const double column = dot(cross(offset, v), ray) / dot(normal, ray);
    const double row = dot(cross(u, offset), ray) / dot(normal, ray);
    sum += size.x * size.y * size.z / std::sqrt(dot(normal, normal)) *
           bilinear({row + middle_of(geometry.rows), column + middle_of(geometry.columns)},
                    {geometry.rows, geometry.columns},
                    [&](Index j, Index i) { return projections(view, j, i); });
  }
  return sum;
}

}  // namespace ff::tomo
