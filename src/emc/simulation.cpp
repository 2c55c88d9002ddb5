#include "src/emc/simulation.hpp"

#include <fmt/format.h>

#include <numbers>

#include "kernels/core/elementwise.hpp"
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
  std::vector<Complex> spectrum(grid.frequencies());
  for_each(Cpu{}, grid.frequencies(), [&](Index i) {
    const Point q = grid.frequency(static_cast<int>(i));
    if (squared_length(q) >= std::pow(std::floor(edge) + 1, 2)) return;
    for (const auto& [x, y, z] : atoms) {
      const Cx wave =
          quick_turn(static_cast<float>(-(q.x * x + q.y * y + q.z * z) * speckles / edge));
      spectrum[i] += Complex(wave.re, wave.im);
    }
    spectrum[i] /= static_cast<float>(fall_at(q, edge));
  });
  return centred(download(DensityAligner(Device::cpu, grid).density_of(view_of(spectrum))), grid);
}

void scale_to_count(Volumes& volumes, const Detector& detector, double count) {
  const PixelSet set(detector);
  const Slicer slicer{volumes.grid, volumes.values.data(), set.pixels.data()};
  double total = 0;
  for (const auto& [quaternion, weight] : refined_600_cell(2)) {
    for (int mode = 0; mode < volumes.modes; ++mode) {
      const Hypothesis hypothesis{matrix_of(quaternion), mode, 0, 1, true};
      for (int pixel = 0; pixel < set.good; ++pixel) total += weight * slicer(hypothesis, pixel);
    }
  }
  if (total <= 0) {
    throw InputError(
        fmt::format("{} is 0 wherever good pixels meet it, so the frames would have no "
                    "photons.\nCheck its centre, and the beamstop.",
                    volumes.name));
  }
  const double factor = count * static_cast<double>(volumes.modes) / total;
  for (float& value : volumes.values) value = static_cast<float>(value * factor);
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
  return view_of(volumes.values).bytes() + block * Index{sizeof(Hypothesis)} +
         std::ssize(detector.pixels) * (Index{sizeof(Pixel)} + block * Index{sizeof(float)});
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
