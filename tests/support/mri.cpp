#include "tests/support/mri.hpp"

#include <numbers>

namespace ff::test {
namespace {

using Exact = std::complex<double>;

/// V^-1/2 exp(-2 pi i (k . n + f[n] t)) at every voxel.
std::vector<Exact> wave_of(const ExactSense& sense, std::size_t sample) {
  const mri::KPoint& k = sense.trajectory[sample];
  const Shape& shape = sense.shape;
  std::vector<Exact> wave{1 / std::sqrt(static_cast<double>(element_count(shape)))};
  for (const auto& [frequency, side] :
       {std::pair(k.z, shape[0]), {k.y, shape[1]}, {k.x, shape[2]}}) {
    std::vector<Exact> factors;
    for (Index n = -(side / 2); n < side - side / 2; ++n) {
      factors.push_back(
          std::polar(1.0, -2 * std::numbers::pi * frequency * static_cast<double>(n)));
    }
    std::vector<Exact> wider;
    for (const Exact value : wave) {
      for (const Exact factor : factors) wider.push_back(value * factor);
    }
    wave = wider;
  }
  for (std::size_t n = 0; n < sense.hertz.size(); ++n)
    wave[n] *= std::polar(1.0, -2 * std::numbers::pi * sense.hertz[n] * sense.seconds[sample]);
  return wave;
}

}  // namespace

Complexes complex_noise(Index count, std::uint64_t seed) {
  return to_complex(noise(2 * count, seed));
}

Complexes to_complex(const Values& pairs) {
  Complexes values(pairs.size() / 2);
  copy(view_of(pairs), as_floats(view_of(values)));
  return values;
}

Values to_pairs(const Complexes& values) {
  return download(as_floats(view_of(values)));
}

double distance(const Complexes& a, const Complexes& b) {
  return distance(to_pairs(a), to_pairs(b));
}

Array<Complex> complex_array(const Complexes& values, const Shape& shape, Device device) {
  Array<Complex> array(shape, device);
  copy(view_of(values), array);
  return array;
}

Trajectory random_trajectory(Index count, const Shape& image, std::uint64_t seed) {
  Trajectory trajectory{{0, 0, 0}, {0.5, 0.5, 0.5}, {-0.5, 0.5, -0.5}, {0.49999997, -1e-20, 0.25}};
  const Values parts = noise(3 * count, seed);
  for (Index i = 4; i < count; ++i) {
    trajectory.push_back({parts[3 * i], parts[3 * i + 1], parts[3 * i + 2]});
  }
  trajectory.resize(count);
  for (mri::KPoint& k : trajectory) k.z = image[0] == 1 ? 0 : k.z;
  return trajectory;
}

Complexes ExactSense::forward(const Complexes& images) const {
  const Index volume = element_count(shape);
  const Index voxels = sets * volume;
  const Index coils = std::ssize(maps.empty() ? images : maps) / voxels;
  Complexes samples(coils * trajectory.size());
  for (std::size_t j = 0; j < trajectory.size(); ++j) {
    const std::vector<Exact> wave = wave_of(*this, j);
    for (Index coil = 0; coil < coils; ++coil) {
      Exact sum = 0;
      for (Index n = 0; n < voxels; ++n) {
        const Index i = coil * voxels + n;
        sum += wave[n % volume] *
               (maps.empty() ? Exact(images[i]) : Exact(maps[i]) * Exact(images[n]));
      }
      samples[coil * trajectory.size() + j] = Complex(sum);
    }
  }
  return samples;
}

Complexes ExactSense::adjoint(const Complexes& samples, const Values& weights) const {
  const Index volume = element_count(shape);
  const Index voxels = sets * volume;
  const Index coils = std::ssize(samples) / std::ssize(trajectory);
  std::vector<Exact> images(maps.empty() ? coils * voxels : voxels);
  for (std::size_t j = 0; j < trajectory.size(); ++j) {
    const std::vector<Exact> wave = wave_of(*this, j);
    for (Index coil = 0; coil < coils; ++coil) {
      const Exact value =
          Exact(samples[coil * trajectory.size() + j]) * (weights.empty() ? 1.0 : weights[j]);
      for (Index n = 0; n < voxels; ++n) {
        const Index i = coil * voxels + n;
        images[maps.empty() ? i : n] +=
            value * conj(wave[n % volume] * (maps.empty() ? 1 : Exact(maps[i])));
      }
    }
  }
  return {images.begin(), images.end()};
}

}  // namespace ff::test
