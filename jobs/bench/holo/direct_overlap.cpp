#include "jobs/bench/holo/direct_overlap.hpp"

namespace ff::holo {
namespace {

/// The energy of one point's rays along an axis.
double point_energy(const RayWindow& window, double d) {
  const auto reach = static_cast<int>(std::abs(d) * window.views + window.period);
  double energy = 0;
  for (int x = -reach; x <= reach; ++x) {
    Exact sum = 0;
    for (int view = 0; view < window.views; ++view) {
      const double k = window.steps(view);
      const double weight = window.weight(x + d * k);
      if (weight > 0) sum += std::polar(weight, 2 * M_PI * window.step * k * (x + d * k / 2));
    }
    energy += std::norm(sum);
  }
  return energy;
}

Exact exact_ray(const DirectOverlap& sum, int v, int u, Index y, Index x) {
  const Optics& optics = sum.optics;
  const Shape plane = optics.plane();
  const RayWindow down = optics.window(Axis::down, sum.channel);
  const RayWindow across = optics.window(Axis::across, sum.channel);
  const int view = v * across.views + u;
  const double d = sum.disparity(view, y * plane[1] + x);
  const double kv = down.steps(v);
  const double ku = across.steps(u);
  const double rise = std::floor(d * kv + 0.5);
  const double run = std::floor(d * ku + 0.5);
  const auto wrapped = [](double place, Index count) {
    return (std::lround(place) % count + count) % count;
  };
  const Index point = wrapped(static_cast<double>(y) + rise, plane[0]) * plane[1] +
                      wrapped(static_cast<double>(x) + run, plane[1]);
  const double sine =
      std::hypot(kv, ku) * optics.reference_wavelength() / (across.period * optics.pitch_x);
  const double turns = -d * optics.depth_per_disparity() / optics.wavelengths[sum.channel] *
                           (1 / std::sqrt(1 - sine * sine) - 1) +
                       sum.random_turns(point) + down.step * kv * (d * kv - rise) +
                       across.step * ku * (d * ku - run);
  return std::polar(sum.amplitude(view, y * plane[1] + x) /
                        std::sqrt(point_energy(down, d) * point_energy(across, d)),
                    2 * M_PI * turns);
}

}  // namespace

Exact DirectOverlap::at(Index pixel) const {
  const Shape plane = optics.plane();
  const RayWindow down = optics.window(Axis::down, channel);
  const RayWindow across = optics.window(Axis::across, channel);
  Exact sum = 0;
  for (int s = -down.reach(); s <= down.reach(); ++s) {
    for (int t = -across.reach(); t <= across.reach(); ++t) {
      const Index y = pixel / plane[1] - s;
      const Index x = pixel % plane[1] - t;
      if (y < 0 || y >= plane[0] || x < 0 || x >= plane[1]) continue;
      for (int view = 0; view < optics.hogels.views(); ++view) {
        const int v = view / across.views;
        const int u = view % across.views;
        sum += down.at(s, v) * across.at(t, u) * exact_ray(*this, v, u, y, x);
      }
    }
  }
  return sum;
}

}  // namespace ff::holo
