#include "jobs/length.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "src/io/text_file.hpp"
#include "src/io/text_table.hpp"

namespace ff::jobs {

std::optional<double> parse_length(const std::string& text, const std::string& label) {
  if (text.empty()) return std::nullopt;
  // With both the letters and the signs that Unicode has for micro and angstrom.
  constexpr auto units =
      std::to_array<std::pair<std::string_view, double>>({{"m", 1},
                                                          {"cm", 1e-2},
                                                          {"mm", 1e-3},
                                                          {"um", 1e-6},
                                                          {"\u00B5m", 1e-6},
                                                          {"\u03BCm", 1e-6},
                                                          {"nm", 1e-9},
                                                          {"a", angstrom},
                                                          {"\u00C5", angstrom},
                                                          {"\xE2\x84\xAB", angstrom},
                                                          {"angstrom", angstrom},
                                                          {"pm", 1e-12}});
  const std::string lower = io::lower_case(io::trimmed(text));
  for (const auto& [unit, metres] : units) {
    if (!lower.ends_with(unit)) continue;
    const double number =
        io::parse_number(io::trimmed(lower.substr(0, lower.size() - unit.size()))).value_or(0);
    if (number > 0 && std::isfinite(number)) return number * metres;
  }
  throw InputError(
      fmt::format("{} is \"{}\", but takes a positive length with its unit, such as 0.3mm.\nThe "
                  "units are m, cm, mm, um, nm, A and pm.",
                  label, text));
}

std::string length_text(double metres) {
  if (metres < 1e-7) return fmt::format("{:.7g}A", metres / angstrom);
  return metres < 1e-3 ? fmt::format("{:.7g}um", metres * 1e6)
                       : fmt::format("{:.7g}mm", metres * 1e3);
}

}  // namespace ff::jobs
