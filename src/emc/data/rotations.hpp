// Samplings of the rotations, and the symmetries that thin them.
#pragma once

#include <array>

#include "kernels/emc/model_grid.hpp"
#include "src/core/arrays/array_source.hpp"

namespace ff::emc {

/// A unit quaternion, with the scalar part first.
using Quaternion = std::array<double, 4>;

Quaternion unit(Quaternion v);

/// The rotation b, followed by a.
Quaternion compose(const Quaternion& a, const Quaternion& b);

/// The cosine of half the angle between two rotations.
inline double closeness(const Quaternion& a, const Quaternion& b) {
  return std::abs(a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]);
}

/// In radians.
inline double angle_between(const Quaternion& a, const Quaternion& b) {
  return 2 * std::acos(std::min(closeness(a, b), 1.0));
}

/// The rotation about a vector, by its length in radians.
Quaternion rotation_about(const std::array<double, 3>& vector);

/// The transpose R^T of the rotation's matrix. It takes a pixel's q to the point where it reads the
/// model.
RotationMatrix matrix_of(const Quaternion& rotation);

struct Rotation {
  Quaternion quaternion;
  double weight;
};

/// The weights sum to 1.
using Rotations = std::vector<Rotation>;

constexpr Index most_divisions = 40;

constexpr Index rotations_in_600_cell(Index divisions) {
  return 10 * (5 * divisions * divisions * divisions + divisions);
}

/// The 600-cell with each edge cut into that many parts, in Dragonfly's order.
Rotations refined_600_cell(Index divisions);

/// Of `steps` even steps about z, those in the first 1 / order of a turn. Step r rotates the
/// detector by +2 pi r / steps in the model, as in Dragonfly.
Rotations in_plane_rotations(Index steps, Index order);

/// From an array [rotation, 4 or 5] of quaternions, and perhaps their weights.
Rotations read_rotations(const Source& array);

/// A group of rotations, the identity first.
using Group = std::vector<Quaternion>;

std::vector<RotationMatrix> matrices_of(const Group& group);

/// The icosahedron's 60 rotations, with two-fold axes along x, y and z.
Group icosahedral_group();

/// The octahedron's 24 rotations, with four-fold axes along x, y and z.
Group octahedral_group();

/// The cyclic group of that order about z.
Group axial_group(Index order);

/// Thins rotations by a symmetry. Of those that give the same slice of a symmetric model, it keeps
/// the one nearest the identity; ties are all kept, and share their weight.
Rotations fundamental_zone(const Rotations& rotations, const Group& group);

}  // namespace ff::emc
