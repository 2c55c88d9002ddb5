// Lengths that carry their unit, such as 532nm.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ff {

constexpr double angstrom = 1e-10;

/// h c: a photon's energy in electronvolts times its wavelength.
constexpr double electronvolt_metres = 1.239841984e-6;

/// Returns metres, or nothing for an empty text. Throws InputError, which names `label`, unless the
/// text is a positive number with a unit.
std::optional<double> parse_length(const std::string& text, const std::string& label);

/// Parses comma-separated lists of lengths, each from `least` to `most` metres.
std::vector<double> parse_lengths(const std::vector<std::string>& texts, const std::string& label,
                                  double least, double most);

/// Writes a length in a form that parse_length reads.
std::string length_text(double metres);

/// As length_text, for a value in a file's own unit, which may be spelt out. Empty if the unit is
/// not known.
std::string recorded_length_text(double value, const std::string& unit);

}  // namespace ff
