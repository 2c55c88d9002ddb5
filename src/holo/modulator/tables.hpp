// A modulator's tables. A look-up table says what to send for each level. A response is its
// inverse: the phase that was measured for each value that is sent.
#pragma once

#include "src/holo/modulator/columns.hpp"
#include "src/holo/modulator/modulator.hpp"

namespace ff::holo {

/// Reads the drives' look-up tables, from one table for all channels or one for each. A table has a
/// row per level. The row may begin with the level, and then has one value, or one per channel.
void read_tables(const std::vector<Source>& tables, const std::vector<double>& wavelengths,
                 Modulator& modulator);

/// The same for responses. Without a `unit`, their titles must name one.
void read_responses(const std::vector<Source>& tables, const std::vector<double>& wavelengths,
                    std::optional<PhaseUnit> unit, Modulator& modulator);

}  // namespace ff::holo
