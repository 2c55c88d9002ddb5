#include "src/tomo/geometry/extents.hpp"

#include "src/tomo/geometry/about_z.hpp"
#include "src/tomo/geometry/ray_geometry.hpp"

namespace ff::tomo {
namespace {

/// The distances between neighbouring rays of the first view, at the origin.
PixelSize ray_spacing(const Geometry& geometry) {
  const ViewVectors& view = geometry.views[0];
  const Vector3 ray = geometry.ray_through(view, {});
  return {length(across(ray, view.v)) / magnification(geometry),
          length(across(ray, view.u)) / magnification(geometry)};
}

/// The z at which the plane through a view's middle row and its rays meets the z axis.
std::optional<double> height_in(const Geometry& geometry, const ViewVectors& view) {
  const Vector3 normal = unit(cross(view.u, geometry.ray_through(view, view.middle)));
  if (std::abs(normal.z) < 0.1) return std::nullopt;
  return dot(normal, view.middle) / normal.z;
}

Index side_of(double count) {
  return std::llround(std::fmax(std::fmin(count, longest_side), 1));
}

}  // namespace

double magnification(const Geometry& geometry) {
  if (geometry.beam == Beam::parallel) return 1;
  const ViewVectors& view = geometry.views[0];
  const Vector3 normal = cross(view.u, view.v);
  return std::abs(dot(view.middle - view.ray, normal) / dot(view.ray, normal));
}

double height_of_middle_row(const Geometry& geometry) {
  double sum = 0;
  for (const ViewVectors& view : geometry.views) {
    const std::optional<double> height = height_in(geometry, view);
    if (!height) return 0;
    sum += *height;
  }
  return sum / static_cast<double>(geometry.views.size());
}

std::pair<double, double> travel_of(const Geometry& geometry) {
  std::pair<double, double> travel{INFINITY, -INFINITY};
  for (const ViewVectors& view : geometry.views) {
    const std::optional<double> height = height_in(geometry, view);
    if (!height) return {0, 0};
    travel = {std::min(travel.first, *height), std::max(travel.second, *height)};
  }
  return travel;
}

Shape volume_covering(const Geometry& geometry, double columns) {
  const PixelSize spacing = ray_spacing(geometry);
  return {side_of(static_cast<double>(geometry.rows) * spacing.height / geometry.voxel.z),
          side_of(columns * spacing.width / geometry.voxel.y),
          side_of(columns * spacing.width / geometry.voxel.x)};
}

Shape detector_seeing(const Geometry& geometry) {
  const auto pixels = [](double count) { return side_of(std::ceil(count - 1e-6)); };
  const Vector3 counts{static_cast<double>(geometry.volume[2]),
                       static_cast<double>(geometry.volume[1]),
                       static_cast<double>(geometry.volume[0])};
  if (is_about_z(geometry) && length(geometry.center) == 0) {
    const PixelSize spacing = ray_spacing(geometry);
    return {pixels(counts.z * geometry.voxel.z / spacing.height),
            pixels(std::hypot(counts.y * geometry.voxel.y, counts.x * geometry.voxel.x) /
                   spacing.width)};
  }
  PixelSize reach{0, 0};
  for (const ViewVectors& view : geometry.views) {
    const DetectorMap map = detector_map(geometry, view);
    for (int corner = 0; corner < 8; ++corner) {
      const auto at = [&](const Form<double>& form) {
        return form.at((corner & 1) * counts.x - 0.5, (corner >> 1 & 1) * counts.y - 0.5,
                       (corner >> 2) * counts.z - 0.5);
      };
      reach = {
          std::max(reach.height, std::abs(at(map.row) / at(map.depth) - middle_of(geometry.rows))),
          std::max(reach.width,
                   std::abs(at(map.column) / at(map.depth) - middle_of(geometry.columns)))};
    }
  }
  return {pixels(2 * reach.height), pixels(2 * reach.width)};
}

}  // namespace ff::tomo
