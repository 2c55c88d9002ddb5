// Gradient delays, and the phase from eddy currents. A sample from which the readout steps by d to
// the next has, with n = d / |d|,
//   k = k_stated + S d        y = y_stored exp(-i b . n)
// S is symmetric and in samples, and b is in radians.
#pragma once

#include <array>

#include "src/core/text.hpp"
#include "src/mri/distances.hpp"

namespace ff::mri {

struct Delays {
  static constexpr Index in_plane = 5;

  /// XX, YY, XY, BX, BY, and then those of 3-D readouts: ZZ, XZ, YZ, BZ.
  std::array<double, 9> numbers{};

  [[nodiscard]] bool any() const { return numbers != std::array<double, 9>{}; }

  /// The numbers that it takes to state them: 5 or 9.
  [[nodiscard]] Index count() const;

  /// As --delays takes them.
  [[nodiscard]] std::string text() const;

  /// Moves the samples, and returns the factor for each one's value; none where all are 1.
  std::vector<Complex> apply(Trajectory& positions) const;
};

/// The delays of each slice, from the texts of --delays: "off", one list for all slices, or one for
/// each. Nothing for "auto", or no text. Throws InputError on any other.
std::optional<std::vector<Delays>> parse_delays(const Texts& texts, Index slices);

/// The inverse of parse_delays.
Texts delay_texts(const std::vector<Delays>& delays);

}  // namespace ff::mri
