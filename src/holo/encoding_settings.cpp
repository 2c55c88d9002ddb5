#include "src/holo/encoding_settings.hpp"

#include <fmt/ranges.h>

namespace ff::holo {
namespace {

Choices<Encoding> encodings() {
  Choices<Encoding> choices;
  for (const EncodingMethod& method : encoding_methods())
    choices.emplace_back(method.name, method.encoding);
  return choices;
}

void require_one_or_each(const char* label, std::size_t count, Index channels) {
  if (count <= 1 || static_cast<Index>(count) == channels) return;
  throw InputError(
      fmt::format("{} has {} values, for {} wavelength(s).\nGive one for all, or one for each.",
                  label, count, channels));
}

}  // namespace

void EncodingSettings::declare(Options& options) {
  options.add("encoding", encoding, encodings(),
              "Also write /encoded, a modulator's levels (default: phase where a picture is "
              "exported, else none)");
  options.add("iterations", iterations, "Rounds of Gerchberg-Saxton (default: 30)").within(1, 1e6);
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
}

void EncodingSettings::complete(const Log& log) {
  const auto differs = [](const Shape& values, Index usual) {
    return std::count(values.begin(), values.end(), usual) != std::ssize(values);
  };
  if (!encoding &&
      (needs_levels || !tables.empty() || differs(bits, 8) || differs(phase_signs, 1))) {
    encoding = Encoding::phase;
    log.note("encoding the phase; --encoding chooses another");
  }
  if (std::count(phase_signs.begin(), phase_signs.end(), 0) > 0 ||
      (differs(phase_signs, 1) && !sets_phase(*encoding))) {
    throw InputError(fmt::format(
        "--phase-sign is {}.\nIt is 1 or -1, and is for phase, double-phase and gerchberg-saxton.",
        fmt::join(phase_signs, ",")));
  }
  if (fits()) {
    iterations = iterations.value_or(method_of(*encoding).iterations);
  } else {
    refuse_idle({{"iterations", iterations.has_value()}}, "on this encoding",
                "use --encoding gerchberg-saxton");
  }
}

Modulator EncodingSettings::modulator(const Log& log, const Optics& optics,
                                      bool random_phase) const {
  if (encoding == Encoding::double_phase && random_phase) {
    log.warn(
        "double phase needs a smooth field, which random phases do not give. Try "
        "gerchberg-saxton.");
  }
  if (optics.mode == Mode::openholo &&
      (encoding == Encoding::double_phase || encoding == Encoding::burckhardt)) {
    log.note("this encoding differs from Openholo's, which takes turns for radians");
  }
  require_one_or_each("--bits", bits.size(), optics.channels());
  require_one_or_each("--phase-sign", phase_signs.size(), optics.channels());
  require_one_or_each("--lut", tables.size(), optics.channels());
  Modulator modulator(optics.channels());
  for (std::size_t channel = 0; channel < modulator.size(); ++channel) {
    modulator[channel].bits = static_cast<int>(bits[channel % bits.size()]);
    modulator[channel].phase_sign = static_cast<int>(phase_signs[channel % phase_signs.size()]);
  }
  read_tables(tables, modulator);
  return modulator;
}

}  // namespace ff::holo
