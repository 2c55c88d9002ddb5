#pragma once

#include <string>

#include "src/core/arrays/array_source.hpp"

namespace ff::holo {

/// How a spatial light modulator is driven at one wavelength.
struct Drive {
  int bits = 8;
  int phase_sign = 1;                  ///< -1 if a higher level lowers the phase
  std::vector<std::uint16_t> table{};  ///< what to send for each level; empty for the level itself

  [[nodiscard]] int levels() const { return 1 << bits; }
};

/// A drive for each channel.
using Modulator = std::vector<Drive>;

/// Whether what is sent needs 16 bits.
bool is_wide(const Modulator& modulator);

/// Reads the drives' look-up tables, from one table for all channels or one for each. A table has a
/// row per level. The row may begin with the level, and then has one value, or one per channel.
void read_tables(const std::vector<Source>& tables, Modulator& modulator);

}  // namespace ff::holo
