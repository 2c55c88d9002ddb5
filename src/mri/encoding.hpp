// Which operators a series gets: FFTs on a lattice or non-uniform ones, with or without a field
// map.
#pragma once

#include "src/mri/nufft_settings.hpp"

namespace ff::mri {

struct SampleLayout {
  Trajectory positions;
  std::vector<double> times{};       ///< in seconds; only with a field map
  std::vector<Complex> factors{};    ///< that correct the stored values; none if all are 1
  std::vector<Index> basis_times{};  ///< only with a basis

  /// Whether both have the same operator.
  [[nodiscard]] bool encodes_as(const SampleLayout& other) const {
    return positions == other.positions && times == other.times && basis_times == other.basis_times;
  }
};

/// Keeps the values at those rising indices. With no values, or no indices, it does nothing.
template <class T>
void keep_only(const std::vector<Index>& indices, std::vector<T>& values) {
  if (values.empty() || indices.empty()) return;
  for (std::size_t i = 0; i < indices.size(); ++i) values[i] = values[indices[i]];
  values.resize(indices.size());
}

/// The numbers below `count` for which `holds` is true, in order. Several threads call it.
std::vector<Index> numbers_where(Index count, const std::function<bool(Index)>& holds);

/// The off-resonance in Hz at the pixels of a grid of that shape, over the field of view that is
/// solved. Null without a field map.
using FieldOnGrid = std::function<std::vector<double>(const Shape&)>;

struct Encoding {
  Shape image;
  NufftSettings nufft;
  bool lattice =
      false;  ///< the samples are Cartesian; a kernel that is given by hand is used all the same
  bool off_resonant = false;
  std::optional<Index> segments{};

  [[nodiscard]] Grid grid(Index samples) const;
  [[nodiscard]] Grid normal_grid(Index samples) const;

  /// On the trajectory's device. It logs how many terms a field takes.
  [[nodiscard]] std::unique_ptr<Transform> transform(const Log& log,
                                                     const View<const KPoint>& trajectory,
                                                     const std::vector<double>& times,
                                                     const FieldOnGrid& field,
                                                     int coil_batch) const;

  /// `transform` is this encoding's. It and the weights must outlive the result.
  [[nodiscard]] std::unique_ptr<NormalTransform> normal(const Transform& transform,
                                                        const View<const KPoint>& trajectory,
                                                        const View<const float>& weights,
                                                        int coil_batch) const;

  /// The device memory of each, without its arguments, where a batch of coils has that many
  /// `images`.
  [[nodiscard]] Index transform_bytes(Index samples, int coil_batch, Index images) const;
  [[nodiscard]] Index normal_bytes(Index samples, int coil_batch) const;
};

}  // namespace ff::mri
