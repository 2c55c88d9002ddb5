// Lengths that carry their unit, such as 532nm.
#pragma once

#include <optional>
#include <string>

namespace ff::jobs {

constexpr double angstrom = 1e-10;

/// In metres, or none for an empty text. Throws InputError, which names `label`, unless it is a
/// positive number with a unit.
std::optional<double> parse_length(const std::string& text, const std::string& label);

/// As parse_length takes it.
std::string length_text(double metres);

}  // namespace ff::jobs
