// A sample that deforms during its scan (Odstrcil et al., Nature Communications 10, 2600, 2019).
// View k sees the object f(Y - F_k(Y)), and voxel X lands where X + G_k(X) does.
#pragma once

#include <array>

#include "kernels/tomo/ray/displacement.hpp"
#include "src/core/arrays/array_source.hpp"

namespace ff::tomo {

/// Fields at the times 0, 1, 2 and so on, on the host.
struct KeyFields {
  Shape shape;  ///< key, z, y, x; empty where there are none
  std::vector<Shift> nodes;
  std::array<float, 3> largest{};  ///< magnitude of each component

  KeyFields() = default;
  KeyFields(Shape extents, std::vector<Shift> values);

  [[nodiscard]] View<const Shift> view() const { return {nodes.data(), shape, Device::cpu}; }
  [[nodiscard]] Array<Shift> upload(Device device) const;

  /// As files hold them: [key, component, z, y, x].
  [[nodiscard]] Shape stored_shape() const { return {shape[0], 3, shape[1], shape[2], shape[3]}; }
  [[nodiscard]] std::vector<double> stored_values() const;
};

struct Deformation {
  KeyFields field;
  KeyFields inverse;          ///< may be absent where only the forward weights are used
  std::vector<double> times;  ///< of each view of the whole scan, counted in keys

  [[nodiscard]] Moment moment_of(Index view) const;
};

/// The keys of all arrays in turn. Each is [component, z, y, x] or [key, component, z, y, x], with
/// the components x, y and z.
KeyFields read_fields(const std::vector<Source>& arrays);

/// Throws InputError, naming `source`, where a field folds the sample over itself.
void check_unfolded(const KeyFields& fields, const Shape& volume, const std::string& source);

/// Each key's inverse. A very coarse grid is refined, since the inverse is not linear between its
/// nodes. Throws InputError, naming `source`, where there is none to be found.
KeyFields inverse_of(const KeyFields& fields, const Shape& volume, Device device,
                     const std::string& source);

/// Equal blocks of views between the keys: view k of n is at (keys - 1) k / n.
std::vector<double> even_times(Index views, Index keys);

/// A list of one time per view, from 0 to keys - 1.
std::vector<double> read_times(const ArraySource& list, Index views, Index keys);

}  // namespace ff::tomo
