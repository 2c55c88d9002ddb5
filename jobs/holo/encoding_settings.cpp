#include "jobs/holo/encoding_settings.hpp"

#include <fmt/ranges.h>

#include "src/io/image/image_file.hpp"

namespace ff::jobs {
namespace {

using holo::Encoding;

Choices<Encoding> encodings() {
  return {{"phase", Encoding::phase},
          {"amplitude", Encoding::amplitude},
          {"real", Encoding::real},
          {"imaginary", Encoding::imaginary},
          {"interference", Encoding::interference},
          {"burch", Encoding::burch},
          {"burckhardt", Encoding::burckhardt},
          {"double-phase", Encoding::double_phase},
          {"ssb-left", Encoding::side_band_left},
          {"ssb-right", Encoding::side_band_right},
          {"ssb-top", Encoding::side_band_top},
          {"ssb-bottom", Encoding::side_band_bottom},
          {"gerchberg-saxton", Encoding::gerchberg_saxton}};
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
  options.add("lut", tables, "A table of what to send for each level; once, or for each wavelength")
      .path();
  options.add("merge", merge,
              "Export the colours in one picture (default: on, or as the XML says)");
}

void EncodingSettings::complete(const Console& console, const Texts& exports) {
  const auto differs = [](const Shape& values, Index usual) {
    return std::count(values.begin(), values.end(), usual) != std::ssize(values);
  };
  if (!encoding && (std::any_of(exports.begin(), exports.end(), io::has_image_extension) ||
                    !tables.empty() || differs(bits, 8) || differs(phase_signs, 1))) {
    encoding = Encoding::phase;
    console.note("encoding the phase; --encoding chooses another");
  }
  if (std::count(phase_signs.begin(), phase_signs.end(), 0) > 0 ||
      (differs(phase_signs, 1) && !sets_phase(*encoding))) {
    throw InputError(fmt::format(
        "--phase-sign is {}.\nIt is 1 or -1, and is for phase, double-phase and gerchberg-saxton.",
        fmt::join(phase_signs, ",")));
  }
  if (encoding == Encoding::gerchberg_saxton) {
    iterations = iterations.value_or(30);
  } else {
    refuse_idle({{"iterations", iterations.has_value()}}, "on this encoding",
                "use --encoding gerchberg-saxton");
  }
}

holo::Modulator EncodingSettings::modulator(const Console& console, const holo::Optics& optics,
                                            bool random_phase) const {
  if (encoding == Encoding::double_phase && random_phase) {
    console.warn(
        "double phase needs a smooth field, which random phases do not give. Try "
        "gerchberg-saxton.");
  }
  if (optics.mode == holo::Mode::openholo &&
      (encoding == Encoding::double_phase || encoding == Encoding::burckhardt)) {
    console.note("this encoding differs from Openholo's, which takes turns for radians");
  }
  require_one_or_each("--bits", bits.size(), optics.channels());
  require_one_or_each("--phase-sign", phase_signs.size(), optics.channels());
  require_one_or_each("--lut", tables.size(), optics.channels());
  holo::Modulator modulator(optics.channels());
  for (std::size_t channel = 0; channel < modulator.size(); ++channel) {
    modulator[channel].bits = static_cast<int>(bits[channel % bits.size()]);
    modulator[channel].phase_sign = static_cast<int>(phase_signs[channel % phase_signs.size()]);
  }
  holo::read_tables(tables, modulator);
  return modulator;
}

void EncodingSettings::write(const Context& context, const holo::Optics& optics,
                             const holo::Modulator& modulator, const holo::Share& share,
                             const View<Complex>& fields, io::ResultFile& file) const {
  const holo::Encoder encoder(optics, *encoding, modulator, share, fields, context.world);
  const Shape plane = encoded_shape(*encoding, optics.hogels.plane());
  const auto write_as = [&]<class Level>(Level) {
    file.create<Level>(
        "/encoded", {share.frames(), optics.channels(), plane[0], plane[1]},
        {{"axes", "frame,channel,y,x"}, {"encoding", name_of(*encoding, encodings())}});
    const Array<Level> levels(share.size() == 0 ? Shape{0} : plane, context.device());
    for (Index own = 0; own < share.size(); ++own) {
      encoder.encode<Level>(own, levels);
      file.write_part<Level>("/encoded", share.box(own, plane), levels);
    }
  };
  is_wide(modulator) ? write_as(std::uint16_t{}) : write_as(std::uint8_t{});
}

}  // namespace ff::jobs
