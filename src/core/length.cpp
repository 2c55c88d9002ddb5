#include "src/core/length.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "kernels/core/error.hpp"
#include "src/core/text.hpp"

namespace ff {
namespace {

struct LengthUnit {
  std::string_view symbol;  ///< in lower case
  double metres;
  std::string_view word{};  ///< how its name begins, where files spell it out
};

// With both the letters and the signs that Unicode has for micro and angstrom.
constexpr auto length_units = std::to_array<LengthUnit>({{"m", 1, "met"},
                                                         {"cm", 1e-2, "centi"},
                                                         {"mm", 1e-3, "milli"},
                                                         {"um", 1e-6, "micro"},
                                                         {"\u00B5m", 1e-6},
                                                         {"\u03BCm", 1e-6},
                                                         {"nm", 1e-9, "nano"},
                                                         {"a", angstrom},
                                                         {"\u00C5", angstrom},
                                                         {"\xE2\x84\xAB", angstrom},
                                                         {"angstrom", angstrom},
                                                         {"pm", 1e-12, "pico"}});

/// NaN unless it is a number with a unit.
double metres_in(const std::string& text) {
  const std::string lower = lower_case(trimmed(text));
  for (const auto& [unit, metres, word] : length_units) {
    if (!lower.ends_with(unit)) continue;
    const std::optional<double> number =
        parse_number(trimmed(lower.substr(0, lower.size() - unit.size())));
    if (number && std::isfinite(*number)) return *number * metres;
  }
  return NAN;
}

[[noreturn]] void refuse_length(const std::string& text, const std::string& label,
                                const std::string& wanted) {
  throw InputError(
      fmt::format("{} is \"{}\", but takes {} with its unit, such as 0.3mm.\nThe "
                  "units are m, cm, mm, um, nm, A and pm.",
                  label, text, wanted));
}

}  // namespace

std::optional<double> parse_length(const std::string& text, const std::string& label) {
  if (text.empty()) return std::nullopt;
  const double metres = metres_in(text);
  if (!(metres > 0)) refuse_length(text, label, "a positive length");
  return metres;
}

std::vector<double> parse_lengths(const std::vector<std::string>& texts, const std::string& label,
                                  double least, double most) {
  // Within a list, a bare 0 could be the start of 0,5mm.
  if (least <= 0 && texts.size() == 1 && parse_number(texts[0]) == 0) return {0};
  std::vector<double> lengths;
  for (const std::string& text : texts) {
    for (const std::string& item : split(text, ",;")) {
      lengths.push_back(metres_in(item));
      if (lengths.back() >= least && lengths.back() <= most) continue;
      refuse_length(
          text, label,
          fmt::format("lengths from {} to {}, each", length_text(least), length_text(most)));
    }
  }
  if (lengths.empty() && !texts.empty()) refuse_length(texts[0], label, "a length");
  return lengths;
}

std::string length_text(double metres) {
  const double size = std::abs(metres);
  if (size >= 1) return fmt::format("{:.7g}m", metres);
  if (size >= 1e-3 || size == 0) return fmt::format("{:.7g}mm", metres * 1e3);
  if (size >= 1e-6) return fmt::format("{:.7g}um", metres * 1e6);
  return size >= 1e-7 ? fmt::format("{:.7g}nm", metres * 1e9)
                      : fmt::format("{:.7g}A", metres / angstrom);
}

std::string recorded_length_text(double value, const std::string& unit) {
  const std::string lower = lower_case(unit);
  for (const auto& [symbol, metres, word] : length_units) {
    const bool abbreviated = symbol.size() > 1 ? lower.starts_with(symbol) : lower == symbol;
    if (abbreviated || (!word.empty() && lower.starts_with(word)))
      return fmt::format("{}{}", value, symbol);
  }
  return {};
}

}  // namespace ff
