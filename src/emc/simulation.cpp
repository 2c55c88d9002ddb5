#include "src/emc/simulation.hpp"

#include <fmt/format.h>

#include <numbers>

#include "src/core/quantile.hpp"
#include "src/emc/phase/density_aligner.hpp"

namespace ff::emc {
namespace {

using Atom = std::array<double, 3>;

/// Within a ball of diameter 1.
std::vector<Atom> atoms_of(Particle particle) {
  std::vector<Atom> atoms;
  if (particle == Particle::icosahedron) {
    const Point five_fold{0.5F / std::hypot(1.0F, std::numbers::phi_v<float>), 0,
                          0.5F / std::hypot(1.0F, 1 / std::numbers::phi_v<float>)};
    for (const Quaternion& element : icosahedral_group()) {
      const Point p = matrix_of(element)(five_fold);
      const auto same = [&](const Atom& a) {
        return std::hypot(a[0] - p.x, a[1] - p.y, a[2] - p.z) < 1e-4;
      };
      if (std::none_of(atoms.begin(), atoms.end(), same)) atoms.push_back({p.x, p.y, p.z});
    }
    return atoms;
  }
  const double width = particle == Particle::rod ? 0.35 : 1;
  for (int k = 1; atoms.size() < 24; ++k) {
    const auto spread = [&](double prime) { return std::fmod(k * std::sqrt(prime), 1) - 0.5; };
    if (std::hypot(spread(2), spread(3), spread(5)) < 0.5)
      atoms.push_back({width * spread(2), width * spread(3), spread(5)});
  }
  return atoms;
}

/// What an atom's amplitude is divided by.
double fall_at(Point q, double edge) {
  return 1 + 9 * squared_length(q) / (edge * edge);
}

Index exposed_at_once(const Detector& detector) {
  return ceil_div(transfer_values, std::ssize(detector.pixels));
}

}  // namespace

std::vector<float> intensity_of(Particle particle, ModelGrid grid, double speckles, double edge) {
  const std::vector<Atom> atoms = atoms_of(particle);
  // An atom's wave is the product of one along each axis: [axis, index, atom].
  std::vector<Complex> waves;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (int index = 0; index < grid.side; ++index) {
      const double frequency =
          2 * std::numbers::pi * (static_cast<float>(index) - grid.center) * speckles / edge;
      for (const Atom& atom : atoms)
        waves.push_back(std::polar(1.0F, static_cast<float>(frequency * atom[axis])));
    }
  }
  const auto along = [&](Index axis, Index index) {
    return &waves[(axis * grid.side + index) * std::ssize(atoms)];
  };
  std::vector<float> values(grid.voxels());
  for (int voxel = 0; voxel < grid.voxels(); ++voxel) {
    const Complex* const x = along(0, voxel / grid.side / grid.side);
    const Complex* const y = along(1, voxel / grid.side % grid.side);
    const Complex* const z = along(2, voxel % grid.side);
    Complex field = 0;
    for (std::size_t atom = 0; atom < atoms.size(); ++atom) field += x[atom] * y[atom] * z[atom];
    const double fall = fall_at(grid.position(voxel), edge);
    values[voxel] = static_cast<float>((std::norm(field) + 0.01) / (fall * fall));
  }
  return values;
}

std::vector<float> density_of(Particle particle, DensityGrid grid, double speckles, double edge) {
  const std::vector<Atom> atoms = atoms_of(particle);
  return density_within(grid, edge, [&](Point q) {
    Complex sum = 0;
    for (const auto& [x, y, z] : atoms) {
      const Cx wave =
          quick_turn(static_cast<float>(-(q.x * x + q.y * y + q.z * z) * speckles / edge));
      sum += Complex(wave.re, wave.im);
    }
    return sum / static_cast<float>(fall_at(q, edge));
  });
}

double mean_count_of(const Volumes& volumes, const Detector& detector) {
  const PixelSet set(detector);
  const Slicer slicer{volumes.grid, volumes.values.data(), set.pixels.data()};
  double total = 0;
  for (const auto& [quaternion, weight] : refined_600_cell(2)) {
    for (int mode = 0; mode < volumes.modes; ++mode) {
      const Hypothesis hypothesis{matrix_of(quaternion), mode, 0, 1, true};
      for (int pixel = 0; pixel < set.good; ++pixel) total += weight * slicer(hypothesis, pixel);
    }
  }
  return total / static_cast<double>(volumes.modes);
}

void scale_to_count(Volumes& volumes, const Detector& detector, double count) {
  const double total = mean_count_of(volumes, detector);
  if (total <= 0) {
    throw InputError(
        fmt::format("{} is 0 wherever good pixels meet it, so the frames would have no "
                    "photons.\nCheck its centre, and the beamstop.",
                    volumes.name));
  }
  for (float& value : volumes.values) value = static_cast<float>(value * (count / total));
}

// The corrections have lost their unit. Near the beam, where polarization takes nothing, a pixel's
// solid angle is cos^3 / detd^2 for its angle from the beam.
void scale_to_fluence(Volumes& volumes, const Detector& detector, double fluence) {
  constexpr double electron_radius = 2.8179403e-9;  // in micrometres
  std::vector<double> cosines;
  for (const auto& [q, correction, mask] : detector.pixels) {
    if (mask == Mask::good) cosines.push_back(1 + q[2] / detector.ewald_radius);
  }
  const double least = quantile(cosines, 0.98);
  std::vector<double> units;
  for (const auto& [q, correction, mask] : detector.pixels) {
    const double cosine = 1 + q[2] / detector.ewald_radius;
    if (mask == Mask::good && cosine >= least) units.push_back(std::pow(cosine, 3) / correction);
  }
  const double factor =
      fluence * std::pow(electron_radius / detector.distance, 2) * quantile(units, 0.5);
  for (float& value : volumes.values) value = static_cast<float>(value * factor);
}

std::vector<double> stray_light(const Detector& detector, double count) {
  const double edge = detector.reach(Mask::good);
  std::vector<double> sum(detector.pixels.size());
  for (const bool streak : {false, true}) {
    std::vector<double> part;
    double total = 0;
    for (const auto& [q, correction, mask] : detector.pixels) {
      const double radius = std::hypot(q[0], q[1], q[2]) / edge;
      const double shape = streak ? std::exp(-200 * std::pow(q[1] / edge, 2)) / (1 + 4 * radius)
                                  : 1 / (1 + 9 * radius * radius);
      part.push_back(mask == Mask::ignored ? 0 : correction * shape);
      total += mask == Mask::good ? part.back() : 0;
    }
    for (std::size_t i = 0; i < sum.size() && total > 0; ++i) sum[i] += count / 2 * part[i] / total;
  }
  return sum;
}

std::vector<Shot> draw_shots(Index count, Index modes, Index fluence_shape, std::uint64_t seed) {
  std::vector<Shot> shots(count);
  for (Index frame = 0; frame < count; ++frame) {
    std::uint64_t index = most_pixels;  // those below are for the frame's noise
    const auto next = [&] { return random_words(seed, frame, index++); };
    Shot& shot = shots[frame];
    shot.rotation = unit({normal(next()), normal(next()), normal(next()), normal(next())});
    shot.mode = static_cast<int>(next().a % modes);
    shot.fluence = fluence_shape == 0 ? 1 : 0;
    for (Index i = 0; i < fluence_shape; ++i)
      shot.fluence -= std::log(uniform(next().a)) / static_cast<double>(fluence_shape);
  }
  return shots;
}

Index exposure_bytes(const Volumes& volumes, const Detector& detector) {
  const Index block = exposed_at_once(detector);
  return element_count(volumes.shape()) * Index{sizeof(float)} + block * Index{sizeof(Hypothesis)} +
         std::ssize(detector.pixels) * (Index{sizeof(Pixel)} + (block + 1) * Index{sizeof(float)});
}

void expose_frames(Device device, const Volumes& volumes, const Detector& detector,
                   const std::vector<Shot>& shots, Noise noise,
                   const std::function<void(const View<const float>&, Index)>& take) {
  const PixelSet set(detector);
  std::vector<Pixel> host_pixels;
  host_pixels.reserve(set.places.size());
  for (const int place : set.places)
    host_pixels.push_back(place == PixelSet::absent ? Pixel{} : set.pixels[place]);
  const Array<Pixel> pixels = upload(host_pixels, device);
  const Array<float> background =
      upload(std::vector<float>(detector.background.begin(), detector.background.end()), device);
  if (background.size() > 0) noise.background = background.data();
  const Array<float> model = upload(volumes.values, device);
  const Array<float> frames({exposed_at_once(detector), pixels.size()}, device);
  const Array<float> on_host(frames.shape(), Device::cpu);
  for (const Range block : split_range({0, std::ssize(shots)}, frames.extent(0))) {
    std::vector<Hypothesis> hypotheses;
    for (Index frame = block.begin; frame < block.end; ++frame) {
      const auto& [rotation, fluence, mode] = shots[frame];
      hypotheses.push_back(
          {matrix_of(rotation), mode, static_cast<int>(frame), static_cast<float>(fluence), true});
    }
    const Range rows{0, block.size()};
    expose({volumes.grid, model.data(), pixels.data()}, upload(hypotheses, device), noise,
           frames.part(rows));
    copy(frames.part(rows), on_host.part(rows));
    take(on_host.part(rows), block.begin);
  }
}

}  // namespace ff::emc
