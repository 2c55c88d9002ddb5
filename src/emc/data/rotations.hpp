// Samplings of the rotations, and the symmetries that thin them.
#pragma once

#include <array>

#include "kernels/emc/model_grid.hpp"
#include "src/core/arrays/array_source.hpp"

namespace ff::emc {

/// Of length 1, the scalar first.
using Quaternion = std::array<double, 4>;

Quaternion unit(Quaternion v);

/// The rotation b, followed by a.
Quaternion compose(const Quaternion& a, const Quaternion& b);

/// About the vector, by its length in radians.
Quaternion rotation_about(const std::array<double, 3>& vector);

/// R^T, which takes a pixel to where it reads the model.
RotationMatrix matrix_of(const Quaternion& rotation);

struct Rotation {
  Quaternion quaternion;
  double weight;
};

/// The weights sum to 1.
using Rotations = std::vector<Rotation>;

constexpr Index most_divisions = 40;

/// The 600-cell with each edge cut into n parts: 10 (5 n^3 + n) rotations.
Rotations refined_600_cell(Index divisions);

/// Of even steps about z, those in the first 1 / order of a turn. Step r takes the detector by
/// +2 pi r / steps into the model, as in Dragonfly.
Rotations in_plane_rotations(Index steps, Index order);

/// From an array [rotation, 4 or 5] of quaternions, and perhaps their weights.
Rotations read_rotations(const Source& array);

/// A group of rotations, the identity first.
using Group = std::vector<Quaternion>;

/// Two-fold axes along x, y and z.
Group icosahedral_group();

/// Four-fold axes along x, y and z.
Group octahedral_group();

/// About z.
Group axial_group(Index order);

/// Of the rotations that give one slice of a symmetric model, keeps those nearest the identity.
Rotations fundamental_zone(const Rotations& rotations, const Group& group);

}  // namespace ff::emc
