#include "jobs/bench/tomo/direct_sum.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "src/tomo/geometry/deformation.hpp"

namespace ff::tomo {
namespace {

/// Linear interpolation in N dimensions. Zeros lie outside the array of `lengths`.
template <std::size_t N, class Value>
double interpolated(std::array<double, N> position, std::array<Index, N> lengths, Value value) {
  double sum = 0;
  for (unsigned corner = 0; corner < 1U << N; ++corner) {
    std::array<Index, N> index{};
    double weight = 1;
    for (std::size_t axis = 0; axis < N && weight > 0; ++axis) {
      const double near = std::floor(position[axis]) + (corner >> axis & 1U);
      const bool inside = near >= 0 && near < static_cast<double>(lengths[axis]);
      weight *= inside ? 1 - std::abs(position[axis] - near) : 0;
      index[axis] = inside ? static_cast<Index>(near) : 0;
    }
    if (weight > 1e-12) sum += weight * value(index);
  }
  return sum;
}

/// A field at a fractional voxel index, at a view's time.
Vector3 shift_at(const Geometry& geometry, KeyFields Deformation::* which, Index view,
                 Vector3 voxel) {
  if (!geometry.deformation) return {};
  const KeyFields& fields = *geometry.deformation.*which;
  const Shape& shape = fields.shape;
  const auto on_grid = [&](std::size_t axis, double index) {
    const auto nodes = static_cast<double>(shape[axis + 1]);
    return std::clamp((index + 0.5) * nodes / static_cast<double>(geometry.volume[axis]) - 0.5, 0.0,
                      nodes - 1);
  };
  const std::array place{geometry.deformation->times[view], on_grid(0, voxel.z),
                         on_grid(1, voxel.y), on_grid(2, voxel.x)};
  const auto component = [&](float Shift::* member) {
    return interpolated<4>(place, {shape[0], shape[1], shape[2], shape[3]}, [&](auto i) {
      return fields.nodes[((i[0] * shape[1] + i[1]) * shape[2] + i[2]) * shape[3] + i[3]].*member;
    });
  };
  return {component(&Shift::x), component(&Shift::y), component(&Shift::z)};
}

std::vector<double> offsets_of(int samples) {
  std::vector<double> offsets(samples);
  for (int k = 0; k < samples; ++k) offsets[k] = (k + 0.5) / samples - 0.5;
  return offsets;
}

int main_axis(const Geometry& geometry, const ViewVectors& view) {
  const Vector3 central = geometry.ray_through(view, view.middle) / geometry.voxel;
  int main = 0;
  for (const int axis : {1, 2}) {
    if (std::abs(central[axis]) > std::abs(central[main])) main = axis;
  }
  return main;
}

/// What a pixel collects in some planes across its view's main axis.
double pixel_sum(const Geometry& geometry, const Lookup& volume, Index view, Index row,
                 Index column, Range planes) {
  const ViewVectors& vectors = geometry.views[view];
  const int main = main_axis(geometry, vectors);
  const Shape& shape = geometry.volume;
  const std::vector<double> offsets = offsets_of(geometry.pixel_samples);
  double sum = 0;
  for (const double down : offsets) {
    for (const double right : offsets) {
      const Vector3 pixel = geometry.pixel_at(vectors, static_cast<double>(row) + down,
                                              static_cast<double>(column) + right);
      const Vector3 direction = geometry.ray_through(vectors, pixel);
      const Vector3 start = geometry.index_of(pixel);
      const Vector3 ray = direction / geometry.voxel;
      for (Index plane = planes.begin; plane < planes.end; ++plane) {
        Vector3 point = start + (static_cast<double>(plane) - start[main]) / ray[main] * ray;
        point = point - shift_at(geometry, &Deformation::field, view, point);
        sum += length(direction) / std::abs(ray[main]) *
               interpolated<3>({point.z, point.y, point.x}, {shape[0], shape[1], shape[2]},
                               [&](auto i) { return volume(i[0], i[1], i[2]); });
      }
    }
  }
  return sum / std::pow(geometry.pixel_samples, 2);
}

struct Shadow {
  double row;
  double column;
  double magnification;
};

/// Of a point at a fractional voxel index.
Shadow shadow_of(const Geometry& geometry, const ViewVectors& view, Vector3 index) {
  const Vector3 offset = index - geometry.index_of(geometry.center);
  const Vector3 size = geometry.voxel;
  const Vector3 point =
      geometry.center + Vector3{offset.x * size.x, offset.y * size.y, offset.z * size.z};
  const Vector3 normal = cross(view.u, view.v);
  const Vector3 ray = geometry.ray_through(view, point);
  const double beyond = dot(view.middle - point, normal) / dot(ray, normal);
  const Vector3 hit = point + beyond * ray - view.middle;
  return {dot(cross(view.u, hit), normal) / dot(normal, normal) + middle_of(geometry.rows),
          dot(cross(hit, view.v), normal) / dot(normal, normal) + middle_of(geometry.columns),
          geometry.beam == Beam::cone ? 1 + beyond : 1};
}

/// Projects the one voxel onto every pixel that can see it.
double transposed_view(const Geometry& geometry, const Lookup& projections, Index view,
                       const std::array<Index, 3>& voxel, Vector3 index) {
  const ViewVectors& vectors = geometry.views[view];
  const Vector3 seen = index + shift_at(geometry, &Deformation::inverse, view, index);
  const double reach = geometry.deformation ? 2.5 : 1;
  Range rows{geometry.rows, 0};
  Range columns{geometry.columns, 0};
  const auto include = [](Range& range, double place, Index count) {
    range = {std::min(range.begin, std::max<Index>(std::llround(place - 0.5), 0)),
             std::max(range.end, std::min<Index>(std::llround(place + 1.5), count))};
  };
  for (int corner = 0; corner < 8; ++corner) {
    const auto side = [&](int bit) { return (corner & bit) != 0 ? reach : -reach; };
    const Shadow shadow = shadow_of(geometry, vectors, seen + Vector3{side(1), side(2), side(4)});
    include(rows, shadow.row, geometry.rows);
    include(columns, shadow.column, geometry.columns);
  }
  const int main = main_axis(geometry, vectors);
  const Range planes{
      std::max<Index>(std::llround(std::floor(seen[main] - reach)) + 1, 0),
      std::min<Index>(std::llround(std::ceil(seen[main] + reach)), geometry.volume[2 - main])};
  const Lookup alone = [&](Index z, Index y, Index x) {
    return std::array{z, y, x} == voxel ? 1.0 : 0.0;
  };
  double sum = 0;
  for (Index row = rows.begin; row < rows.end; ++row) {
    for (Index column = columns.begin; column < columns.end; ++column) {
      const double weight = pixel_sum(geometry, alone, view, row, column, planes);
      if (weight > 0) sum += weight * projections(view, row, column);
    }
  }
  return sum;
}

double interpolated_view(const Geometry& geometry, const Lookup& projections, Index view,
                         Vector3 index) {
  const std::vector<double> offsets = offsets_of(geometry.voxel_samples);
  double sum = 0;
  for (const double z : offsets) {
    for (const double y : offsets) {
      for (const double x : offsets) {
        const Vector3 point = index + Vector3{x, y, z};
        const Shadow shadow =
            shadow_of(geometry, geometry.views[view],
                      point + shift_at(geometry, &Deformation::inverse, view, point));
        sum += shadow.magnification * shadow.magnification *
               interpolated<2>({shadow.row, shadow.column}, {geometry.rows, geometry.columns},
                               [&](auto i) { return projections(view, i[0], i[1]); });
      }
    }
  }
  return sum / std::pow(geometry.voxel_samples, 3);
}

}  // namespace

double forward_at(const Geometry& geometry, const Lookup& volume, Index view, Index row,
                  Index column) {
  const int main = main_axis(geometry, geometry.views[view]);
  return pixel_sum(geometry, volume, view, row, column, {0, geometry.volume[2 - main]});
}

double back_at(const Geometry& geometry, const Lookup& projections, Index z, Index y, Index x,
               BackProjection back) {
  const Vector3 index{static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)};
  const Vector3 size = geometry.voxel;
  double sum = 0;
  for (Index view = 0; view < std::ssize(geometry.views); ++view) {
    if (back == BackProjection::matched) {
      sum += transposed_view(geometry, projections, view, {z, y, x}, index);
      continue;
    }
    const double pixel_area = length(cross(geometry.views[view].u, geometry.views[view].v));
    sum += (back == BackProjection::unweighted ? 1 : size.x * size.y * size.z / pixel_area) *
           interpolated_view(geometry, projections, view, index);
  }
  return sum;
}

double sirt_at(const Geometry& geometry, const Lookup& data, const Lookup& before, Index z, Index y,
               Index x) {
  const Lookup ones = [](Index, Index, Index) { return 1.0; };
  const Lookup weighted_residual = [&](Index view, Index row, Index column) {
    const double length = forward_at(geometry, ones, view, row, column);
    const double residual =
        data(view, row, column) - forward_at(geometry, before, view, row, column);
    return length > 1e-6 ? residual / length : 0;
  };
  return before(z, y, x) +
         back_at(geometry, weighted_residual, z, y, x) / back_at(geometry, ones, z, y, x);
}

double fdk_at(const Geometry& geometry, const Lookup& data, Index z, Index y, Index x) {
  const ViewVectors& first = geometry.views[0];
  const double distance = length(first.middle - first.ray);
  const Lookup filtered = [&](Index view, Index row, Index column) {
    double sum = 0;
    for (Index other = 0; other < geometry.columns; ++other) {
      const auto k = static_cast<double>(other - column);
      if (other != column && (other - column) % 2 == 0) continue;
      const Vector3 ray =
          geometry.pixel_at(first, static_cast<double>(row), static_cast<double>(other)) -
          first.ray;
      sum += (other == column ? 0.25 : -1 / std::pow(std::numbers::pi * k, 2)) *
             data(view, row, other) * distance / length(ray);
    }
    return sum;
  };
  return std::numbers::pi / static_cast<double>(geometry.views.size()) * length(first.ray) /
         distance / length(first.u) *
         back_at(geometry, filtered, z, y, x, BackProjection::unweighted);
}

}  // namespace ff::tomo
