#include "src/tomo/prepare/correction_settings.hpp"

#include <numbers>

#include "kernels/tomo/prepare/rings.hpp"
#include "src/core/length.hpp"

namespace ff::tomo {
namespace {

[[noreturn]] void refuse_unknown(const std::string& option, const std::string& example) {
  throw InputError(fmt::format(
      "--paganin needs a value that the scan does not record with a known unit.\nGive {} {}, say.",
      option, example));
}

double length_in_metres(std::string& given, const std::optional<Recorded>& recorded,
                        const std::string& option, const std::string& example) {
  if (given.empty() && recorded) given = recorded_length_text(recorded->value, recorded->units);
  const std::optional<double> metres = parse_length(given, option);
  if (!metres) refuse_unknown(option, example);
  return *metres;
}

}  // namespace

void PaganinSettings::declare(Options& options) {
  options
      .add("paganin", delta_over_beta, "Retrieve the phase, for a material with this delta / beta")
      .within(1e-3, 1e6);
  options.add("paganin-energy", energy, "The beam's energy in keV (default: NXtomo's)")
      .within(1e-2, 1e4);
  options
      .add("paganin-distance", distance,
           "From the sample to the detector, such as 50mm (default: NXtomo's)")
      .shown_as("LENGTH");
  options
      .add("paganin-pixel", pixel, "The detector pixel's width, such as 1.3um (default: NXtomo's)")
      .shown_as("LENGTH");
}

std::optional<double> PaganinSettings::complete(const Scan& scan, const Log& log) {
  if (!delta_over_beta) {
    if (!energy && distance.empty() && pixel.empty()) return std::nullopt;
    throw InputError(
        "the options --paganin-... need --paganin.\nGive the material's delta / beta too.");
  }
  if (!energy && scan.energy) {
    const std::string units = lower_case(scan.energy->units);
    if (units == "kev") energy = scan.energy->value;
    if (units == "ev") energy = scan.energy->value / 1000;
  }
  if (!energy) refuse_unknown("--paganin-energy", "25");
  const double wavelength = electronvolt_metres / (1000 * *energy);
  const double path = length_in_metres(distance, scan.distance, "--paganin-distance", "50mm");
  const double side = length_in_metres(pixel, scan.pixel_size, "--paganin-pixel", "1.3um");
  log.note("Paganin: delta / beta {:g} at {:g} keV, over {}, with pixels of {}", *delta_over_beta,
           *energy, distance, pixel);
  return std::min(std::numbers::pi * wavelength * path * *delta_over_beta / (side * side), 1e24);
}

void CorrectionSettings::declare(Options& options) {
  options.heading("Corrections");
  options
      .add("rows", rows,
           "Use only the detector's rows from START up to, and without, STOP (default: all)")
      .shown_as("START,STOP")
      .length({2})
      .within(0, longest_side);
  options
      .add("zingers", zingers,
           "Replace pixels that differ from their 3 x 3 median by more than this, in the data's "
           "units")
      .within(0, 1e30);
  options.add("drift", drift, "Divide each row by the mean of this many columns of air at its ends")
      .shown_as("N|LEFT,RIGHT")
      .length({1, 2})
      .within(0, longest_side);
  options.add("bin", bin, "Average this many pixels along each side (default: 1)")
      .shown_as("N|ROWS,COLUMNS")
      .length({1, 2})
      .within(1, longest_side);
  paganin.declare(options);
  options.add("beam-hardening", beam_hardening, "Each line integral b becomes b + C2 b^2 + C3 b^3")
      .shown_as("C2[,C3]")
      .length({1, 2})
      .within(-1e6, 1e6);
  options.add("rings", rings, Choices<Rings>{{"none", Rings::none}, {"sort", Rings::sort}},
              "How to remove rings (default: none)");
  options
      .add("ring-window", ring_window,
           "An odd number of columns, over twice a ring's width (default: 11)")
      .within(3, widest_ring_window);
}

void CorrectionSettings::apply(const Scan& scan, Correction& correction) {
  const Shape& shape = scan.projections->shape();
  const auto require = [&](bool holds, const std::string& option, const std::string& advice) {
    if (holds) return;
    throw InputError(
        fmt::format("--{} does not suit {}, whose frames have {} row(s) of {} columns.\n{}", option,
                    scan.projections->name(), shape[1], shape[2], advice));
  };
  Window window{rows.empty() ? Range{0, shape[1]} : Range{rows[0], rows[1]}, {0, shape[2]}};
  require(!window.rows.empty() && window.rows.end <= shape[1], "rows",
          "Count from 0, and stop one past the last row: 5,6 is row 5 alone.");
  if (!bin.empty()) {
    window.bin_rows = std::min(bin.front(), window.rows.size());
    window.bin_columns = bin.back();
    require(window.width() > 0, "bin", "Take smaller bins.");
  }
  correction.window = window;
  correction.zinger_threshold = zingers;
  correction.beam_hardening = beam_hardening;
  if (!drift.empty()) {
    const Index air = drift.front() + drift.back();
    require(air > 0 && air < shape[2], "drift",
            "Name at least one column of air, and leave some for the sample.");
    correction.drift = {drift.front(), drift.back()};
  }
  if ((correction.drift || paganin.delta_over_beta) && !absorbs(correction.quantity)) {
    throw InputError(
        fmt::format("--drift and --paganin work on counts or transmissions, and {} is taken for "
                    "line integrals.\nGive --input, or drop them.",
                    scan.projections->name()));
  }
  if (ring_window && rings != Rings::sort)
    throw InputError("--ring-window needs --rings sort.\nGive both, or neither.");
  if (rings == Rings::sort) ring_window = ring_window.value_or(11);
  if (ring_window && *ring_window % 2 == 0)
    throw InputError(fmt::format("--ring-window is {}.\nGive an odd number.", *ring_window));
  if (ring_window > window.width() / 2) {
    warn_once(
        fmt::format("a --ring-window of {} among {} columns removes the sample with the rings",
                    *ring_window, window.width()));
  }
}

}  // namespace ff::tomo
