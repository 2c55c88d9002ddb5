#include "src/tomo/geometry/about_z.hpp"

#include <cmath>

namespace ff::tomo {
namespace {

/// The relative error of vectors that were saved as float32 or with 7 digits.
constexpr double float_rounding = 1e-6;

double in_plane(const Vector3& vector) {
  return std::hypot(vector.x, vector.y);
}

/// The z component of a x b.
double cross_z(const Vector3& a, const Vector3& b) {
  return a.x * b.y - a.y * b.x;
}

/// A point X lands on the column (ray x (X - middle)) / (ray x u), from the detector's middle.
SliceView columns_of(const Geometry& geometry, const ViewVectors& view) {
  const double per_column = cross_z(view.ray, view.u);
  SliceView columns{};
  columns.per_x = -view.ray.y * geometry.voxel.x / per_column;
  columns.per_y = view.ray.x * geometry.voxel.y / per_column;
  columns.offset =
      middle_of(geometry.columns) - cross_z(view.ray, view.middle - geometry.center) / per_column -
      columns.per_x * middle_of(geometry.volume[2]) - columns.per_y * middle_of(geometry.volume[1]);
  return columns;
}

double columns_per_voxel(const SliceView& view) {
  return std::max(std::abs(view.per_x), std::abs(view.per_y));
}

double snapped(double value, double tolerance) {
  return std::abs(value - std::round(value)) < tolerance ? std::round(value) : value;
}

/// The integers within `reach` of the interval between a and b, as far as they are below `count`.
Range within(double a, double b, double reach, Index count) {
  const auto limited = [&](double index) {
    return static_cast<Index>(std::clamp(index, 0.0, static_cast<double>(count)));
  };
  return {limited(std::floor(std::min(a, b) - reach) + 1),
          limited(std::ceil(std::max(a, b) + reach))};
}

}  // namespace

bool is_about_z(const Geometry& geometry) {
  if (geometry.beam != Beam::parallel || geometry.deformation || geometry.pixel_samples > 1 ||
      geometry.voxel_samples > 1) {
    return false;
  }
  const ViewVectors& first = geometry.views.at(0);
  return std::all_of(geometry.views.begin(), geometry.views.end(), [&](const ViewVectors& view) {
    return std::abs(view.ray.z) <= float_rounding * in_plane(view.ray) &&
           std::abs(view.u.z) <= float_rounding * in_plane(view.u) &&
           in_plane(view.v) <= float_rounding * std::abs(view.v.z) &&
           std::abs(view.v.z - first.v.z) <= float_rounding * std::abs(first.v.z) &&
           std::abs(view.middle.z - first.middle.z) <= 1e-4 * std::abs(first.v.z);
  });
}

SliceGeometry slice_geometry(const Geometry& geometry, Range views, BackProjection back) {
  SliceGeometry slice{geometry.volume[1], geometry.volume[2], geometry.columns, {}};
  const Vector3 voxel = geometry.voxel;
  for (Index number = views.begin; number < views.end; ++number) {
    const ViewVectors& view = geometry.views[number];
    SliceView columns = columns_of(geometry, view);
    columns.ray_step = in_plane(view.ray) /
                       std::max(std::abs(view.ray.x) / voxel.x, std::abs(view.ray.y) / voxel.y);
    columns.back_weight = 1;
    columns.back_width = 1;
    if (back == BackProjection::voxel_driven) {
      columns.back_weight = voxel.x * voxel.y * voxel.z / (in_plane(view.u) * std::abs(view.v.z));
    } else if (back == BackProjection::matched) {
      // Joseph's tent is one voxel wide along a line; on the detector that is this many columns.
      columns.back_weight = columns.ray_step;
      columns.back_width = columns_per_voxel(columns);
    }
    slice.views.push_back(columns);
  }
  return slice;
}

RowMap::RowMap(const Geometry& geometry) : slices_(geometry.volume[0]), rows_(geometry.rows) {
  const ViewVectors& view = geometry.views.at(0);
  step_ = snapped(view.v.z / geometry.voxel.z, float_rounding);
  origin_ = snapped(middle_of(slices_) + (view.middle.z - geometry.center.z) / geometry.voxel.z -
                        step_ * middle_of(rows_),
                    1e-4);
}

bool RowMap::aligned() const {
  return std::abs(step_) == 1 && origin_ == std::round(origin_);
}

Range RowMap::rows_touching(Range slices) const {
  if (slices.empty()) return {};
  const auto row_of = [&](Index slice) { return (static_cast<double>(slice) - origin_) / step_; };
  return within(row_of(slices.begin), row_of(slices.end - 1), std::max(1.0, 1 / std::abs(step_)),
                rows_);
}

Range RowMap::slices_touching(Range rows) const {
  if (rows.empty()) return {};
  const auto slice_of = [&](Index row) { return origin_ + step_ * static_cast<double>(row); };
  return within(slice_of(rows.begin), slice_of(rows.end - 1), 1, slices_);
}

PlaneBlend RowMap::slices_to_row(Range slices, Range rows) const {
  return {origin_ + step_ * static_cast<double>(rows.begin) - static_cast<double>(slices.begin),
          step_, 1};
}

PlaneBlend RowMap::rows_to_slice(Range slices, Range rows, BackProjection back) const {
  return {(static_cast<double>(slices.begin) - origin_) / step_ - static_cast<double>(rows.begin),
          1 / step_, back == BackProjection::matched ? 1 / std::abs(step_) : 1};
}

}  // namespace ff::tomo
