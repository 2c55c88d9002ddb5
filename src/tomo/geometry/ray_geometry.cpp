#include "src/tomo/geometry/ray_geometry.hpp"

#include "src/tomo/geometry/deformation.hpp"

namespace ff::tomo {
namespace {

double longest_side_of(Vector3 voxel) {
  return std::max({voxel.x, voxel.y, voxel.z});
}

}  // namespace

// Cramer's rule for X - origin = t (middle + column u + row v - origin) in a cone, whose origin is
// the source, and for X - middle = column u + row v + t ray otherwise.
DetectorMap detector_map(const Geometry& geometry, const ViewVectors& view, BackProjection back) {
  const bool cone = geometry.beam == Beam::cone;
  const Vector3 central = geometry.ray_through(view, view.middle);
  const Vector3 normal = cross(view.u, view.v);
  const Vector3 origin = geometry.index_of(cone ? view.ray : view.middle);
  const Vector3 voxel = geometry.voxel;
  const auto form_of = [&](Vector3 per_length) {
    const Vector3 per = 1 / dot(normal, central) * per_length;
    const Vector3 per_voxel{per.x * voxel.x, per.y * voxel.y, per.z * voxel.z};
    return Form<double>{per_voxel.x, per_voxel.y, per_voxel.z, -dot(per_voxel, origin)};
  };
  const Form<double> depth = cone ? form_of(normal) : Form<double>{0, 0, 0, 1};
  const auto from_first_pixel = [&](Form<double> form, Index count) {
    const double middle = middle_of(count);
    return Form<double>{form.x + middle * depth.x, form.y + middle * depth.y,
                        form.z + middle * depth.z, form.constant + middle * depth.constant};
  };
  const double weight =
      back == BackProjection::voxel_driven ? voxel.x * voxel.y * voxel.z / length(normal) : 1;
  return {from_first_pixel(form_of(cross(view.v, central)), geometry.columns),
          from_first_pixel(form_of(cross(central, view.u)), geometry.rows), depth,
          static_cast<float>(weight)};
}

RayView ray_view(const Geometry& geometry, const ViewVectors& view) {
  const Vector3 voxel = geometry.voxel;
  const Vector3 central = geometry.ray_through(view, view.middle) / voxel;
  RayView rays{};
  for (const int axis : {1, 2}) {
    if (std::abs(central[axis]) > std::abs(central[rays.main])) rays.main = axis;
  }
  const double scale = 1 / central[rays.main];
  rays.spread = geometry.beam == Beam::cone ? scale : 0;
  const Vector3 first_pixel = geometry.pixel_at(view, 0, 0);
  for (int place = 0; place < 3; ++place) {
    const int axis = axis_at(rays.main, place);
    rays.pixel[place] = geometry.index_of(first_pixel)[axis];
    rays.u[place] = view.u[axis] / voxel[axis];
    rays.v[place] = view.v[axis] / voxel[axis];
    rays.direction[place] = scale * geometry.ray_through(view, first_pixel)[axis] / voxel[axis];
    rays.sides[place] = static_cast<float>(voxel[axis] / longest_side_of(voxel));
  }
  return rays;
}

RayGeometry ray_geometry(const Geometry& geometry, const Share& share, BackProjection back) {
  RayGeometry rays{};
  rays.volume = geometry.volume;
  rays.slices = share.slices;
  rays.rows = share.rows;
  rays.columns = geometry.columns;
  rays.longest_side = static_cast<float>(longest_side_of(geometry.voxel));
  rays.pixel_samples = geometry.pixel_samples;
  rays.voxel_samples = geometry.voxel_samples;
  rays.matched = back == BackProjection::matched;
  if (geometry.deformation) rays.largest_shift = geometry.deformation->field.largest;
  for (Index number = share.views.begin; number < share.views.end; ++number) {
    rays.views.push_back(ray_view(geometry, geometry.views[number]));
    rays.maps.push_back(detector_map(geometry, geometry.views[number], back));
    if (geometry.deformation) rays.views.back().moment = geometry.deformation->moment_of(number);
  }
  return rays;
}

Vector3 shadow_margin(const Geometry& geometry) {
  if (!geometry.deformation) return {1, 1, 1};
  const auto along = [&](std::size_t axis) {
    return 1.0 + std::max(geometry.deformation->field.largest[axis],
                          geometry.deformation->inverse.largest[axis]);
  };
  return {along(0), along(1), along(2)};
}

Range rows_in_shadow(const Geometry& geometry, Range slices, Range views) {
  const Vector3 margin = shadow_margin(geometry);
  const auto ends = [](Range range, double beyond) {
    return std::array{static_cast<double>(range.begin) - beyond,
                      static_cast<double>(range.end - 1) + beyond};
  };
  const auto rows = static_cast<double>(geometry.rows);
  double least = rows + 1;
  double most = -2;
  for (Index view = views.begin; view < views.end; ++view) {
    const DetectorMap map = detector_map(geometry, geometry.views[view]);
    for (const double z : ends(slices, margin.z)) {
      for (const double y : ends({0, geometry.volume[1]}, margin.y)) {
        for (const double x : ends({0, geometry.volume[2]}, margin.x)) {
          const double depth = map.depth.at(x, y, z);
          if (depth <= 0) return {0, geometry.rows};  // the shadow has no bounds
          least = std::min(least, map.row.at(x, y, z) / depth);
          most = std::max(most, map.row.at(x, y, z) / depth);
        }
      }
    }
  }
  return {static_cast<Index>(std::clamp(std::floor(least), 0.0, rows)),
          static_cast<Index>(std::clamp(std::ceil(most) + 1, 0.0, rows))};
}

}  // namespace ff::tomo
