#include "src/tomo/geometry/geometry_checks.hpp"

#include <fmt/format.h>

#include "kernels/tomo/slice/slice_projector.hpp"
#include "src/tomo/geometry/ray_geometry.hpp"

namespace ff::tomo {
namespace {

[[noreturn]] void refuse_view(const Geometry& geometry, const ViewVectors& view,
                              const std::string& source, std::string_view fault,
                              std::string_view advice) {
  throw InputError(
      fmt::format("{}: in view {} {}.\n{}", source, &view - geometry.views.data(), fault, advice));
}

bool clears_source(const Geometry& geometry, const ViewVectors& view) {
  if (geometry.beam == Beam::parallel) return true;
  const Vector3 place = geometry.index_of(view.ray);
  const Vector3 margin = shadow_margin(geometry);
  for (int axis = 0; axis < 3; ++axis) {
    const double middle = middle_of(geometry.volume[2 - axis]);
    if (std::abs(place[axis] - middle) > middle + margin[axis] + 1) return true;
  }
  return false;
}

}  // namespace

void check_views(const Geometry& geometry, const std::string& source) {
  constexpr double rounding = 1e-6;  // of vectors saved as float32 or with 7 digits
  for (const ViewVectors& view : geometry.views) {
    const auto require = [&](bool holds, std::string_view fault) {
      if (holds) return;
      refuse_view(geometry, view, source, fault,
                  "A view is the ray or the source, the detector's centre, u and v.");
    };
    const Vector3 central = geometry.ray_through(view, view.middle);
    const Vector3 normal = cross(view.u, view.v);
    require(length(view.u) > 0 && length(view.v) > 0, "u or v is 0");
    require(length(central) > 0,
            geometry.beam == Beam::cone ? "the source lies on the detector" : "the ray is 0");
    require(length(normal) > rounding * length(view.u) * length(view.v), "u is parallel to v");
    require(std::abs(dot(normal, central)) > rounding * length(normal) * length(central),
            "the detector is edge-on to the rays");
  }
}

void check_volume(const Geometry& geometry, const std::string& source) {
  const Vector3 middle = geometry.index_of(geometry.center);
  for (const ViewVectors& view : geometry.views) {
    if (!clears_source(geometry, view)) {
      refuse_view(geometry, view, source,
                  "the source lies in the volume, or within two voxels of it",
                  "Check the beam's shape, --shape, and that all lengths have one unit.");
    }
    const DetectorMap map = detector_map(geometry, view);
    const double depth = std::abs(map.depth.at(middle.x, middle.y, middle.z));
    for (const Form<double>& form : {map.column, map.row}) {
      const double ratio = std::max({std::abs(form.x), std::abs(form.y), std::abs(form.z)}) / depth;
      if (!(ratio >= least_columns_per_voxel) || ratio > most_columns_per_voxel * (1 + 1e-12)) {
        refuse_view(
            geometry, view, source,
            fmt::format("a voxel spans {:.3g} pixels, outside the limits of 1/64 and 64", ratio),
            "Give voxels and pixels in one unit.");
      }
      if (std::abs(form.constant) < 0x1p23 * depth) continue;
      refuse_view(geometry, view, source, "the detector is far from the volume",
                  "Check the centre, and that all lengths have one unit.");
    }
  }
}

void check_cone_angle(const Geometry& geometry, const std::string& source) {
  constexpr double least_share = 0.01;  // of the central ray's main component
  for (const ViewVectors& view : geometry.views) {
    const RayView rays = ray_view(geometry, view);
    for (const double row : {-0.5, static_cast<double>(geometry.rows) - 0.5}) {
      for (const double column : {-0.5, static_cast<double>(geometry.columns) - 0.5}) {
        if (rays.direction_at(2, column, row) >= least_share) continue;
        refuse_view(geometry, view, source,
                    "the cone is so wide that some rays run along the planes of voxels",
                    "Rays may lie up to 44 degrees from the central one. Check that all lengths "
                    "have one unit.");
      }
    }
  }
}

bool clears_sources(const Geometry& geometry) {
  return std::ranges::all_of(
      geometry.views, [&](const ViewVectors& view) { return clears_source(geometry, view); });
}

}  // namespace ff::tomo
