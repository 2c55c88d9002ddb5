#include "src/holo/modulator/encoding_settings.hpp"

#include <fmt/ranges.h>

namespace ff::holo {
namespace {

void require_one_or_each(const char* label, std::size_t count, std::size_t channels) {
  if (count <= 1 || count == channels) return;
  throw InputError(
      fmt::format("{} has {} values, for {} wavelength(s).\nGive one for all, or one for each.",
                  label, count, channels));
}

bool differs(const Shape& values, Index usual) {
  return std::ranges::count(values, usual) != std::ssize(values);
}

std::vector<double> turns_of_ranges(const Texts& texts) {
  std::vector<double> ranges;
  for (const std::string& item : split(fmt::format("{}", fmt::join(texts, ",")), ",;")) {
    const std::size_t end = std::min(item.find_first_not_of("0123456789. "), item.size());
    const std::optional<PhaseUnit> unit = phase_unit_in(item.substr(end));
    const double turns =
        unit ? (end == 0 ? 1 : parse_number(trimmed(item.substr(0, end))).value_or(0)) *
                   turns_in(*unit)
             : 0;
    if (turns < 0.05 || turns > 12) {
      throw InputError(
          fmt::format("--phase-range is \"{}\", but takes phases from 0.1pi to 24pi with their "
                      "unit, such as 2.9pi.\nThe units are pi, rad and deg.",
                      fmt::join(texts, ",")));
    }
    ranges.push_back(turns);
  }
  return ranges;
}

void spread_phases(double range, Drive& drive) {
  const int count = 1 << drive.bits;
  std::vector<std::pair<std::uint16_t, double>> response(count);
  for (int level = 0; level < count; ++level) response[level] = {level, range * level / count};
  drive.set_response(response);
}

}  // namespace

void EncodingSettings::declare(Options& options, const std::string& encoding_help) {
  options.add("encoding", encoding, encoding_names(), encoding_help);
  options
      .add("carrier", carrier,
           "Moves a real code off the axis, in cycles per row (default: 0.25; 0 for side bands)")
      .within(0, 0.49);
  options
      .add("aperture", aperture,
           "The share of the band that passes, along each axis (default: 1; 0.5 for double phase)")
      .within(0.01, 1);
  options.add("bits", bits, "The modulator's depth, for all wavelengths or for each")
      .shown_as("N[,N,N]")
      .length({1, 3})
      .within(1, 16);
  options
      .add("phase-sign", phase_signs,
           "1, or -1 where a higher level lowers the phase; for all or each")
      .shown_as("N[,N,N]")
      .length({1, 3})
      .within(-1, 1);
  options
      .add("phase-range", phase_ranges,
           "What the levels span, such as 2.9pi; for all or each (default: 2pi)")
      .shown_as("PHASE,...");
  options.add(
      "response-unit", response_unit,
      Choices<PhaseUnit>{
          {"rad", PhaseUnit::radians}, {"deg", PhaseUnit::degrees}, {"pi", PhaseUnit::half_turns}},
      "Of --response (default: as its titles say)");
}

bool EncodingSettings::describes_modulator() const {
  return !tables.empty() || !responses.empty() || !phase_ranges.empty() || differs(bits, 8) ||
         differs(phase_signs, 1);
}

void EncodingSettings::check() const {
  if (std::ranges::count(phase_signs, 0) > 0)
    throw InputError(
        fmt::format("--phase-sign is {}.\nIt is 1 or -1.", fmt::join(phase_signs, ",")));
  refuse_rivals({{"lut", !tables.empty()},
                 {"response", !responses.empty()},
                 {"phase-range", !phase_ranges.empty()}},
                "the levels' phases");
  if (responses.empty())
    refuse_idle({{"response-unit", response_unit.has_value()}}, "without a response",
                "add --response");
  if (!encoding)
    refuse_idle({{"aperture", aperture.has_value()}}, "without a modulator", "add --encoding");
  if (!encoding || !sets_phase(*encoding)) {
    refuse_idle({{"phase-sign", differs(phase_signs, 1)},
                 {"response", !responses.empty()},
                 {"phase-range", !phase_ranges.empty()}},
                "on an amplitude modulator", "choose an encoding of the phase");
  }
  if (!encoding || !has_carrier(*encoding)) {
    refuse_idle({{"carrier", carrier.has_value()}}, "on this encoding",
                "use burch, binary, error-diffusion or a side band");
  } else if (!is_side_band(*encoding) && carrier.value_or(1) < 0.01) {
    throw InputError(
        fmt::format("--carrier is {}, which leaves {} no band of its own.\nGive 0.01 to 0.49.",
                    carrier.value_or(0), method_of(*encoding).name));
  }
}

Modulator EncodingSettings::modulator(const std::vector<double>& wavelengths) const {
  const std::vector<double> ranges = turns_of_ranges(phase_ranges);
  require_one_or_each("--bits", bits.size(), wavelengths.size());
  require_one_or_each("--phase-sign", phase_signs.size(), wavelengths.size());
  require_one_or_each("--phase-range", ranges.size(), wavelengths.size());
  require_one_or_each("--lut", tables.size(), wavelengths.size());
  require_one_or_each("--response", responses.size(), wavelengths.size());
  Modulator modulator(wavelengths.size());
  for (std::size_t channel = 0; channel < modulator.size(); ++channel) {
    modulator[channel].bits = static_cast<int>(bits[channel % bits.size()]);
    modulator[channel].phase_sign = static_cast<int>(phase_signs[channel % phase_signs.size()]);
    if (!ranges.empty()) spread_phases(ranges[channel % ranges.size()], modulator[channel]);
  }
  read_tables(tables, wavelengths, modulator);
  read_responses(responses, wavelengths, response_unit, modulator);
  return modulator;
}

std::optional<Code> EncodingSettings::code() const {
  return encoding ? std::optional(Code(*encoding, carrier, aperture)) : std::nullopt;
}

}  // namespace ff::holo
