// Lengths that carry their unit, such as 532nm.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ff {

constexpr double angstrom = 1e-10;

/// In metres, or none for an empty text. Throws InputError, which names `label`, unless it is a
/// positive number with a unit.
std::optional<double> parse_length(const std::string& text, const std::string& label);

/// The same for lists, with commas between their items, of lengths within a range.
std::vector<double> parse_lengths(const std::vector<std::string>& texts, const std::string& label,
                                  double least, double most);

/// As parse_length takes it.
std::string length_text(double metres);

/// The same for a length in a file, whose unit may be spelt out. Empty where that is not known.
std::string recorded_length_text(double value, const std::string& unit);

}  // namespace ff
