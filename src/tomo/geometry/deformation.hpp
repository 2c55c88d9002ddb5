// A sample that deforms during its scan (Odstrcil et al., Nature Communications 10, 2600, 2019).
// With f the undeformed object, view k sees f(Y - F_k(Y)) at the point Y. F_k is a displacement
// field in voxels, and G_k its inverse: voxel X of f has moved to X + G_k(X).
#pragma once

#include <array>

#include "kernels/tomo/ray/displacement.hpp"
#include "src/core/arrays/array_source.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

/// Displacement fields at the times 0, 1, 2 and so on, the *keys*, on the host. Each is given on a
/// grid of nodes that spans the volume. A view's field is interpolated between two keys.
struct KeyFields {
  Shape shape;  ///< key, z, y, x; empty where there are none
  std::vector<Shift> nodes;
  std::array<float, 3> largest{};  ///< the largest magnitude of the x, y and z components

  KeyFields() = default;
  KeyFields(Shape extents, std::vector<Shift> values);

  [[nodiscard]] View<const Shift> view() const { return {nodes.data(), shape, Device::cpu}; }
  [[nodiscard]] Array<Shift> upload(Device device) const;

  /// The shape in files: [key, component, z, y, x].
  [[nodiscard]] Shape stored_shape() const { return {shape[0], 3, shape[1], shape[2], shape[3]}; }
  [[nodiscard]] std::vector<double> stored_values() const;
};

struct Deformation {
  KeyFields field;
  KeyFields inverse;          ///< absent if only the forward projection and its transpose are used
  std::vector<double> times;  ///< of each view of the whole scan, counted in keys

  [[nodiscard]] Moment moment_of(Index view) const;
};

/// Reads and concatenates the arrays' keys. Each array is [component, z, y, x] or [key, component,
/// z, y, x], with the components x, y and z.
KeyFields read_fields(const std::vector<Source>& arrays);

/// Throws InputError, naming `source`, where a field folds the sample over itself.
void check_unfolded(const KeyFields& fields, const Shape& volume, const std::string& source);

/// Each key's inverse. A very coarse grid is refined, since the inverse is not linear between its
/// nodes. Throws InputError, naming `source`, where there is none to be found.
KeyFields inverse_of(const KeyFields& fields, const Shape& volume, Device device,
                     const std::string& source);

/// Times that spread the views evenly over the keys: view k of n is at (keys - 1) k / n.
std::vector<double> even_times(Index views, Index keys);

/// The geometry whose views are spread evenly over those keys.
Geometry deformed_by(KeyFields field, Geometry geometry, bool with_inverse, Device device);

/// A list of one time per view, from 0 to keys - 1.
std::vector<double> read_times(const ArraySource& list, Index views, Index keys);

}  // namespace ff::tomo
