#pragma once

#include "kernels/core/array.hpp"

namespace ff::holo {

/// How a spatial light modulator is driven at one wavelength.
struct Drive {
  int bits = 8;
  int phase_sign = 1;                  ///< -1 if a higher level lowers the phase
  std::vector<std::uint16_t> table{};  ///< what to send for each level; empty for the level itself

  /// The phase that each level of the table shows, with its sign, rising from 0 to under 1. Without
  /// them, the levels divide a turn evenly.
  std::vector<float> turns{};

  [[nodiscard]] int levels() const {
    return turns.empty() ? 1 << bits : static_cast<int>(turns.size());
  }

  /// From each value that may be sent and its phase in turns, in any order and range.
  void set_response(const std::vector<std::pair<std::uint16_t, double>>& response);

  /// What each value under `values` shows: a phase in turns, or else a transmission from 0 to 1.
  /// A value that several levels share shows their mean, and one that is never sent NaN.
  [[nodiscard]] std::vector<float> shown(bool phase, Index values) const;
};

/// A drive for each channel.
using Modulator = std::vector<Drive>;

/// Whether what is sent needs 16 bits.
bool is_wide(const Modulator& modulator);

}  // namespace ff::holo
