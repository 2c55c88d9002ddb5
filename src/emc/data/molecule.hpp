// A particle of atoms, and its diffraction.
#pragma once

#include <array>

#include "kernels/emc/phasing.hpp"

namespace ff::emc {

struct Scatterer {
  std::array<double, 3> place;  ///< in angstroms
  float electrons;
  float b_factor;  ///< in square angstroms
};

struct Molecule {
  std::string name;
  std::vector<Scatterer> atoms;

  /// For the voxels of a map: the |q| along x, y and z beyond which it holds nothing, in
  /// 1/angstrom.
  std::array<double, 3> band{HUGE_VAL, HUGE_VAL, HUGE_VAL};

  /// Moves the electrons' centroid to the origin, as the next two need.
  void centre();

  [[nodiscard]] double radius_of_gyration() const;
  [[nodiscard]] double diameter() const;
  [[nodiscard]] double electrons() const;
};

/// F(q) = the sum of electrons exp(-B q^2 / 4 - 2 pi i q.r), on a grid. Each atom is spread as a
/// Gaussian, whose width beyond its own is divided out after an FFT.
class StructureFactors {
 public:
  /// For voxels of that size in 1/angstrom, out to `reach` voxels from q = 0.
  StructureFactors(const Molecule& molecule, double voxel_size, double reach);

  /// |F|^2, which is 0 beyond the reach.
  [[nodiscard]] std::vector<float> intensity(ModelGrid grid) const;

  /// The electrons in each voxel [x, y, z], from the shells up to that of `edge`.
  [[nodiscard]] std::vector<float> density(DensityGrid grid, double edge) const;

  /// Its host memory.
  static Index bytes(double reach);

 private:
  [[nodiscard]] Complex at(Point q) const;

  double reach_;
  std::array<double, 3> band_{};  ///< in voxels
  Index side_;
  Array<Complex> spectrum_;
};

}  // namespace ff::emc
