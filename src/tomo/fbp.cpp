#include "src/tomo/fbp.hpp"

#include <cmath>

#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {
namespace {

using std::numbers::pi;

/// The window that multiplies the ramp, at a frequency f in cycles per pixel.
double window(Filter filter, double f) {
  switch (filter) {
    case Filter::shepp_logan:
      return f == 0 ? 1 : std::sin(pi * f) / (pi * f);
    case Filter::cosine:
      return std::cos(pi * f);
    case Filter::hamming:
      return 0.54 + 0.46 * std::cos(2 * pi * f);
    case Filter::hann:
      return 0.5 + 0.5 * std::cos(2 * pi * f);
    case Filter::ram_lak:
      break;
  }
  return 1;
}

std::vector<double> multiplied(std::vector<double> values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

/// Angles from the start of their arc.
std::vector<double> along_arc(std::vector<double> radians, Arc arc) {
  const double middle = arc.start + arc.span / 2;
  for (double& angle : radians)
    angle = std::max(0.0, std::remainder(angle - middle, 2 * pi) + arc.span / 2);
  return radians;
}

/// The angle between the rays to the axis and to a point of the detector, seen along the axis.
double fan_angle(const Orbit& orbit, std::size_t view, Vector3 ray) {
  const Vector3 outward = orbit.outward[view];
  return std::atan2(dot(ray, cross(orbit.axis, outward)), -dot(ray, outward));
}

double half_fan(const Geometry& geometry, const Orbit& orbit) {
  const ViewVectors& view = geometry.views[0];
  double widest = 0;
  for (const double column : {-0.5, static_cast<double>(geometry.columns) - 0.5}) {
    const Vector3 edge = geometry.pixel_at(view, middle_of(geometry.rows), column);
    widest = std::max(widest, std::abs(fan_angle(orbit, 0, edge - view.ray)));
  }
  return widest;
}

/// The filter acts on the fan of rays through one detector row. A ray's weight is the speed at
/// which the source moves across it within that fan, and the ramp scales with 1 / the rays'
/// spacing.
///
/// Returns the factor that all of a view's pixels share, and fills `rays`, from which the kernel
/// finds the rest for each pixel. Parallel rays have no such rest. For a cone, the back-projection
/// also multiplies by (distance to detector / distance to voxel)^2.
double view_weight(const Geometry& geometry, const Orbit& orbit, std::size_t number,
                   ViewRays& rays) {
  const ViewVectors& view = geometry.views[number];
  const Vector3 outward = orbit.outward[number];
  const Vector3 onward = cross(orbit.axis, outward);
  if (geometry.beam == Beam::parallel) {
    rays.middle[0] = rays.facing[0] = 1;
    const Vector3 spacing = across(view.ray, view.u);
    return orbit.radius * std::abs(dot(onward, spacing)) / dot(spacing, spacing);
  }
  const double distance = std::abs(dot(view.middle - view.ray, unit(cross(view.u, view.v))));
  const auto store = [&](Vector3 vector, float (&components)[3]) {
    components[0] = static_cast<float>(-dot(vector, outward));
    components[1] = static_cast<float>(dot(vector, onward));
    components[2] = static_cast<float>(dot(vector, orbit.axis));
  };
  store(1 / distance * (view.middle - view.ray), rays.middle);
  store(1 / distance * view.u, rays.u);
  store(1 / distance * view.v, rays.v);
  store(cross(unit(across(view.u, view.v)), onward), rays.facing);
  return orbit.radius / (distance * length(view.u));
}

}  // namespace

// The ramp is the spectrum of h[0] = 1/4, h[k] = -1/(pi k)^2 for odd k. Sampling |f| instead would
// lose the mean and shift all grey values. The sums cancel to 1e-4 near f = 0, hence float64.
std::vector<float> filter_response(Filter filter, Index length) {
  std::vector<double> cosines(length);
  std::vector<double> taps(length / 2 + 1);
  for (Index k = 0; k < length; ++k) {
    cosines[k] = std::cos(2 * pi * static_cast<double>(k) / static_cast<double>(length));
  }
  for (Index k = 1; k <= length / 2; k += 2) {
    taps[k] = (k == length / 2 ? -1 : -2) / std::pow(pi * static_cast<double>(k), 2);  // k and -k
  }
  std::vector<float> response(length / 2 + 1);
  for (Index f = 0; f <= length / 2; ++f) {
    double ramp = 0.25;
    for (Index k = 1; k <= length / 2; k += 2) ramp += taps[k] * cosines[(f * k) & (length - 1)];
    response[f] = static_cast<float>(
        ramp * window(filter, static_cast<double>(f) / static_cast<double>(length)));
  }
  return response;
}

Fbp::Fbp(const Geometry& geometry, const Orbit& orbit, const FbpSettings& settings) {
  ensure(orbit.fault.empty(), "filtered back-projection needs a circular scan");
  const std::vector<double> steps = angle_steps(geometry, orbit, settings);
  const std::vector<double> turned = along_arc(orbit.radians, arc_of(orbit.radians));
  const double middle = middle_of(geometry.columns);
  for (std::size_t view = 0; view < steps.size(); ++view) {
    const double column = axis_column(geometry, orbit, geometry.views[view]);
    coverage_.axis_column += column / static_cast<double>(steps.size());
    ViewRays& rays = rays_.emplace_back();
    view_weights_.push_back(static_cast<float>(std::min(steps[view], settings.widest_step) *
                                               view_weight(geometry, orbit, view, rays)));
    rays.turned = static_cast<float>(turned[view]);
    rays.axis = static_cast<float>(column - middle);
  }
  if (geometry.beam == Beam::parallel && !settings.offset_scan) rays_.clear();

  row_filter_.columns = geometry.columns;
  row_filter_.repeats =
      std::llround((settings.pad - 1) / 2 * static_cast<double>(geometry.columns));
  row_filter_.kept = {0, geometry.columns};
  if (settings.offset_scan) {
    // The ramp spreads a view beyond its near edge, and that part belongs in the sum.
    const double offset = std::clamp(coverage_.axis_column - middle, -middle, middle);
    scan_weights_.overlap =
        static_cast<float>(std::copysign(std::max(middle - std::abs(offset), 1e-3), -offset));
    (offset < 0 ? row_filter_.kept.begin : row_filter_.kept.end) +=
        std::llround(std::copysign(std::ceil(2 * std::abs(offset) - 1e-6), offset));
  }
  row_filter_.response = filter_response(settings.filter, row_filter_.length());
  filtered_ = seen_through({{0, geometry.rows}, row_filter_.kept}, geometry);
}

/// Each view's angular step in the integral, halved where a full turn measures every ray twice.
/// Also sets the coverage and Parker's weights.
std::vector<double> Fbp::angle_steps(const Geometry& geometry, const Orbit& orbit,
                                     const FbpSettings& settings) {
  const std::vector<double>& radians = orbit.radians;
  const Arc arc = arc_of(radians);
  const double step = arc.span / std::max(1.0, static_cast<double>(radians.size()) - 1);
  const bool fills_wedges = std::isfinite(settings.widest_step);
  coverage_.span = arc.span;
  coverage_.gap = 2 * pi - arc.span;
  coverage_.full_turn = is_full_turn(radians);

  if (geometry.beam == Beam::parallel && !settings.offset_scan) {
    // Opposite views hold the same rays if those lie across the axis, and nearly so if they nearly
    // do.
    const double elevation = std::acos(std::min(orbit.radius, 1.0));
    if (elevation < 2 * radians_per_degree) coverage_.gap = widest_gap(radians);
    if (elevation < 1e-5 || !coverage_.full_turn) return angle_weights(radians, fills_wedges);
  }
  scan_weights_.parker = geometry.beam == Beam::cone && !settings.offset_scan &&
                         settings.parker.value_or(!coverage_.full_turn) && arc.span > 0;
  if (!scan_weights_.parker) return angle_weights(multiplied(radians, 0.5), fills_wedges);

  // ASTRA's Parker weights end after half a turn plus the fan angle. Here they are fitted to the
  // scan's span if that is shorter, or so much longer that many views would be wasted.
  constexpr double most_waste = 20 * radians_per_degree;
  coverage_.needed = pi + 2 * half_fan(geometry, orbit);
  const double waste = arc.span - coverage_.needed;
  const double used = waste >= 0 && waste <= most_waste ? coverage_.needed : arc.span;
  scan_weights_.half_fan = static_cast<float>((used - pi) / 2);
  const double stretch = pi / (arc.span + step);  // the arc closes after one more step
  const std::vector<double> closed = multiplied(along_arc(radians, arc), stretch);
  coverage_.gap = widest_gap(closed) / stretch;
  return multiplied(angle_weights(closed, fills_wedges), 1 / stretch);
}

Index Fbp::bytes(const Share& share) const {
  const Index rows = share.views.size() * share.rows.size();
  return row_filter_.bytes(rows) + (widens() ? rows * filtered_.columns * Index{sizeof(float)} : 0);
}

void Fbp::filter(const Share& share, const View<float>& projections,
                 const View<float>& filtered) const {
  const auto own = [&]<class T>(const std::vector<T>& all) {
    return std::vector<T>(all.begin() + share.views.begin, all.begin() + share.views.end);
  };
  if (!rays_.empty()) {
    weigh_pixels(
        upload(own(rays_), projections.device()), scan_weights_,
        static_cast<float>(static_cast<double>(share.rows.begin) - middle_of(filtered_.rows)),
        projections);
  }
  row_filter_.apply(own(view_weights_), projections, filtered);
}

Array<float> Fbp::filtered(const Share& share, Array<float> projections) const {
  if (!widens()) {
    filter(share, projections, projections);
    return projections;
  }
  Array<float> widened(shape_of(projection_box(filtered_, share)), projections.device());
  filter(share, projections, widened);
  return widened;
}

void zero_uncovered(const Geometry& geometry, bool both_halves, Index first_slice,
                    const View<float>& slab) {
  const Orbit orbit = fit_orbit(geometry);
  const Vector3 first =
      Vector3{0, 0, static_cast<double>(first_slice)} - geometry.index_of(orbit.center);
  const double unit = geometry.voxel.x;
  Cylinder cylinder{};
  cylinder.radius =
      static_cast<float>(std::max(covered_radius(geometry, orbit, both_halves), 0.0) / unit);
  for (int axis = 0; axis < 3; ++axis) {
    cylinder.first_voxel[axis] = static_cast<float>(first[axis] * geometry.voxel[axis] / unit);
    cylinder.voxel[axis] = static_cast<float>(geometry.voxel[axis] / unit);
    cylinder.axis[axis] = static_cast<float>(orbit.axis[axis]);
  }
  zero_outside(cylinder, slab);
}

}  // namespace ff::tomo
