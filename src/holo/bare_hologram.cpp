#include "src/holo/bare_hologram.hpp"

namespace ff::holo {
namespace {

Optics bare_optics() {
  return {.hogels = {}, .wavelengths = {}, .method = Method::overlap_add};
}

}  // namespace

void BareHologram::declare(Options& options) {
  options.heading("Pictures and .ohc files");
  light.declare(options, "0mm, so that depths count from the hologram");
  options.add("grid", grid, "The views that it shows, for --pupil and --disparities")
      .shown_as("ROWS,COLUMNS")
      .length({2})
      .within(1, most_views_per_axis);
  options
      .add("power", powers,
           "The lasers' intensities, as `holo make` prints them (default: 1, and exports are "
           "scaled)")
      .shown_as("X[,X,X]")
      .length({1, 3})
      .within(0, 1e9);
  coding.declare(options, "Of the pictures (default: phase)");
}

void BareHologram::refuse_modulator(const std::string& name) const {
  refuse_idle({{"power", !powers.empty()},
               {"encoding", coding.encoding.has_value()},
               {"carrier", coding.carrier.has_value()},
               {"bits", coding.bits != Shape{8}},
               {"phase-sign", coding.phase_signs != Shape{1}},
               {"phase-range", !coding.phase_ranges.empty()},
               {"response-unit", coding.response_unit.has_value()},
               {"lut", !coding.tables.empty()},
               {"response", !coding.responses.empty()}},
              fmt::format("on {}, which says what it holds", name), "name a modulator's pictures");
}

void BareHologram::refuse_all(const std::string& name) const {
  refuse_idle({{"pitch", !light.pitch.empty()},
               {"wavelengths", !light.wavelengths.empty()},
               {"distance", !light.distance.empty()},
               {"grid", !grid.empty()}},
              fmt::format("on {}, which holds its optics", name), "name a modulator's pictures");
  refuse_modulator(name);
}

Decoding BareHologram::decoding_for(const Hologram& hologram) {
  const Encoding encoding = coding.encoding.emplace(coding.encoding.value_or(Encoding::phase));
  coding.check();
  const Modulator drives = coding.modulator(hologram.optics.wavelengths);
  const bool narrow = hologram.levels->info().type == "uint8";
  Decoding decoding =
      decoding_of(Code(encoding, coding.carrier, coding.aperture), drives, narrow ? 256 : 65536);
  // A picture of 1, 2 or 4 bits is read with its levels stretched to 8.
  for (std::size_t channel = 0; channel < drives.size() && narrow; ++channel) {
    const int top = drives[channel].levels() - 1;
    if (top > 15 || !drives[channel].table.empty()) continue;
    for (int level = 1; level <= top; ++level)
      decoding.shown[channel][(255 * level + top / 2) / top] = decoding.shown[channel][level];
  }
  if (sets_phase(encoding) && drives[0].table.empty()) {
    const float highest = std::ranges::max(read_values<float>(
        *hologram.levels,
        {{0, 1}, {0, 1}, {0, hologram.levels->shape()[2]}, {0, hologram.levels->shape()[3]}}));
    if (2 * highest < static_cast<float>(drives[0].levels())) {
      warn_once(fmt::format(
          "the levels of {} reach only {:g}, of {}. If the modulator has fewer, give its --bits.",
          hologram.levels->name(), highest, drives[0].levels() - 1));
    }
  }
  if (powers.empty() && drives.size() > 1)
    Run::current().log.note(
        "all lasers are equally bright; --power gives the colours their balance");
  if (powers.size() > drives.size())
    throw InputError(fmt::format("--power has 3 values, but {} has one wavelength.\nGive one.",
                                 hologram.levels->name()));
  for (std::size_t channel = 0; channel < drives.size() && !powers.empty(); ++channel)
    decoding.powers.push_back(powers[channel % powers.size()]);
  return decoding;
}

Hologram BareHologram::of_field(const Source& field) {
  refuse_modulator(field->name());
  Hologram hologram{bare_optics(), field};
  light.complete(true, hologram.optics);
  return placed(std::move(hologram));
}

Hologram BareHologram::of_levels(const std::function<Source(std::optional<Index>)>& open) {
  Hologram hologram{bare_optics()};
  const bool stated = !light.wavelengths.empty();
  if (stated) light.complete(true, hologram.optics);
  hologram.levels = open(stated ? std::optional(hologram.optics.channels()) : std::nullopt);
  light.complete(hologram.levels->shape()[1] == 1, hologram.optics);
  return placed(std::move(hologram));
}

Hologram BareHologram::placed(Hologram hologram) {
  Optics& optics = hologram.optics;
  const std::string& name = hologram.stored().name();
  const Shape& shape = hologram.stored().shape();
  if (optics.channels() != shape[1])
    throw InputError(
        fmt::format("{} has {} wavelength(s), but --wavelengths gives {}.\nGive one for each.",
                    name, shape[1], optics.channels()));
  if (hologram.levels) hologram.decoding = decoding_for(hologram);
  const int sub_pixels = hologram.decoding ? hologram.decoding->code.reading().sub_pixels() : 1;
  if (shape[3] % sub_pixels != 0)
    throw InputError(fmt::format(
        "{} is {} pixels wide, but Burckhardt's code has three for each value.\nCheck --encoding.",
        name, shape[3]));
  const Shape views = grid.empty() ? Shape{1, 1} : grid;
  optics.hogels = {static_cast<int>(views[0]), static_cast<int>(views[1]),
                   static_cast<int>(shape[2]), static_cast<int>(shape[3] / sub_pixels)};
  optics.distance = light.distance_or(0);
  return hologram;
}

}  // namespace ff::holo
