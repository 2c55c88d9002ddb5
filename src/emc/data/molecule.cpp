#include "src/emc/data/molecule.hpp"

#include <numbers>

#include "comm/partition.hpp"
#include "kernels/core/device.hpp"
#include "kernels/core/elementwise.hpp"
#include "src/emc/phase/density_aligner.hpp"

namespace ff::emc {
namespace {

using std::numbers::pi;

/// In cells. With three cells to the shortest wave, aliases are then 1.5e-5 of it.
constexpr double spreading_width = 1.3;

Index spreading_side(double reach) {
  return smooth_length(std::lround(3 * reach) + 2, 2);
}

double squared_radius(const Scatterer& atom) {
  return std::inner_product(atom.place.begin(), atom.place.end(), atom.place.begin(), 0.0);
}

/// A Gaussian of unit area along one axis, as periodic cells with their weights.
struct AtomProfile {
  std::vector<Index> cells;
  std::vector<float> weights;

  void set(double middle, double width, Index side) {
    cells.clear();
    weights.clear();
    const double place =
        middle - static_cast<double>(side) * std::floor(middle / static_cast<double>(side));
    for (Index cell = std::lround(place - 5 * width); cell <= std::lround(place + 5 * width);
         ++cell) {
      cells.push_back((cell % side + side) % side);
      const double distance = (static_cast<double>(cell) - place) / width;
      weights.push_back(
          static_cast<float>(std::exp(-distance * distance / 2) / (width * std::sqrt(2 * pi))));
    }
  }
};

/// Adds the atoms to some planes of a cube [x, y, z], whose cells are that many angstroms wide.
void spread_atoms(const Molecule& molecule, double cell, Range planes, const View<float>& cube) {
  const Index side = cube.extent(1);
  AtomProfile x;
  AtomProfile y;
  AtomProfile z;
  const auto is_own = [&](Index plane) { return plane >= planes.begin && plane < planes.end; };
  for (const auto& [place, electrons, b_factor] : molecule.atoms) {
    // An atom that is wider than the cube has only its q = 0 on the grid.
    const double width = std::min(
        std::sqrt(spreading_width * spreading_width + b_factor / (8 * pi * pi * cell * cell)),
        spreading_width + static_cast<double>(side) / 2);
    x.set(place[0] / cell, width, side);
    if (std::ranges::none_of(x.cells, is_own)) continue;
    y.set(place[1] / cell, width, side);
    z.set(place[2] / cell, width, side);
    for (std::size_t i = 0; i < x.cells.size(); ++i) {
      for (std::size_t j = 0; j < y.cells.size() && is_own(x.cells[i]); ++j) {
        float* const line = cube.data() + (x.cells[i] * side + y.cells[j]) * side;
        const float weight = electrons * x.weights[i] * y.weights[j];
        for (std::size_t k = 0; k < z.cells.size(); ++k) line[z.cells[k]] += weight * z.weights[k];
      }
    }
  }
}

}  // namespace

double Molecule::electrons() const {
  double sum = 0;
  for (const Scatterer& atom : atoms) sum += atom.electrons;
  return sum;
}

void Molecule::centre() {
  const double total = electrons();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    double sum = 0;
    for (const Scatterer& atom : atoms) sum += atom.electrons * atom.place.at(axis);
    for (Scatterer& atom : atoms) atom.place.at(axis) -= sum / total;
  }
}

double Molecule::radius_of_gyration() const {
  double sum = 0;
  for (const Scatterer& atom : atoms) sum += atom.electrons * squared_radius(atom);
  return std::sqrt(sum / electrons());
}

double Molecule::diameter() const {
  constexpr double of_an_atom = 3;
  return 2 * std::sqrt(squared_radius(std::ranges::max(atoms, {}, squared_radius))) + of_an_atom;
}

Index StructureFactors::bytes(double reach) {
  const Index side = spreading_side(reach);
  return side * side * (2 * side + 2) * Index{sizeof(float)};
}

StructureFactors::StructureFactors(const Molecule& molecule, double voxel_size, double reach)
    : reach_(reach),
      side_(spreading_side(reach)),
      spectrum_({1, side_, side_, side_ / 2 + 1}, Device::cpu) {
  for (std::size_t axis = 0; axis < 3; ++axis) band_.at(axis) = molecule.band.at(axis) / voxel_size;
  const Array<float> cube({1, side_, side_, side_}, Device::cpu);
  const std::unique_ptr<RealFft> fft = plan_real_fft(cube, spectrum_);
  zero_bytes(cube.data(), Device::cpu, cube.bytes());
  const int threads = cpu_threads();
  for_each(Cpu{}, threads, [&](Index thread) {
    spread_atoms(molecule, 1 / (static_cast<double>(side_) * voxel_size),
                 share_of({0, side_}, threads, static_cast<int>(thread)), cube);
  });
  fft->forward();
}

Complex StructureFactors::at(Point q) const {
  if (squared_length(q) > reach_ * reach_ || std::abs(q.x) > band_[0] || std::abs(q.y) > band_[1] ||
      std::abs(q.z) > band_[2])
    return 0;
  if (q.z < 0) return conj(at({-q.x, -q.y, -q.z}));
  const auto index = [&](float frequency) { return (std::lround(frequency) + side_) % side_; };
  const double spread = pi * spreading_width / static_cast<double>(side_);
  return spectrum_.data()[(index(q.x) * side_ + index(q.y)) * (side_ / 2 + 1) + index(q.z)] *
         static_cast<float>(std::exp(2 * spread * spread * squared_length(q)));
}

std::vector<float> StructureFactors::intensity(ModelGrid grid) const {
  std::vector<float> values(grid.voxels());
  for_each(Cpu{}, grid.voxels(), [&](Index voxel) {
    values[voxel] = std::norm(at(grid.position(static_cast<int>(voxel))));
  });
  return values;
}

std::vector<float> StructureFactors::density(DensityGrid grid, double edge) const {
  return density_within(grid, edge, [&](Point q) { return at(q); });
}

}  // namespace ff::emc
