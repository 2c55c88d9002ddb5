#include "src/mri/scan/trajectories.hpp"

#include <numbers>

namespace ff::mri {
namespace {

using std::numbers::pi;

template <class Direction>
Trajectory diameters(Index readouts, Index samples, Direction direction_of) {
  Trajectory trajectory;
  trajectory.reserve(readouts * samples);
  for (Index readout = 0; readout < readouts; ++readout) {
    const KPoint direction = direction_of(static_cast<double>(readout));
    for (Index step = -(samples / 2); step < samples - samples / 2; ++step) {
      const double radius = static_cast<double>(step) / static_cast<double>(samples);
      trajectory.push_back({radius * direction.x, radius * direction.y, radius * direction.z});
    }
  }
  return trajectory;
}

}  // namespace

Trajectory golden_radial(Index readouts, Index samples) {
  return diameters(readouts, samples, [](double number) {
    const double angle = number * pi * (std::sqrt(5.0) - 1) / 2;
    return KPoint{std::cos(angle), std::sin(angle), 0};
  });
}

Trajectory golden_radial_3d(Index readouts, Index samples) {
  return diameters(readouts, samples, [](double number) {
    const double z = std::fmod(number * 0.465571231876768, 1);
    const double angle = 2 * pi * std::fmod(number * 0.682327803828019, 1);
    const double across = std::sqrt(1 - z * z);
    return KPoint{across * std::cos(angle), across * std::sin(angle), z};
  });
}

Trajectory spirals(Index readouts, Index samples, Index side) {
  const auto arms = static_cast<double>(readouts);
  const double turns = 0.6 * static_cast<double>(side) / arms;  // 1/2 would just meet Nyquist
  Trajectory trajectory;
  trajectory.reserve(readouts * samples);
  for (Index readout = 0; readout < readouts; ++readout) {
    for (Index step = 0; step < samples; ++step) {
      // Nearly even steps along the arc, with a slow start.
      const double time = static_cast<double>(step) / static_cast<double>(samples);
      const double reach = time / std::sqrt(0.1 + 0.9 * time);
      const double angle = 2 * pi * (turns * reach + static_cast<double>(readout) / arms);
      trajectory.push_back({reach / 2 * std::cos(angle), reach / 2 * std::sin(angle), 0});
    }
  }
  return trajectory;
}

void round_to_float(Trajectory& trajectory) {
  for (KPoint& k : trajectory) {
    for (double* const part : {&k.x, &k.y, &k.z}) *part = static_cast<float>(*part);
  }
}

}  // namespace ff::mri
