#include "src/tomo/prepare/scan_input.hpp"

#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/extents.hpp"
#include "src/tomo/prepare/levels.hpp"

namespace ff::tomo {
namespace {

Choices<Quantity> quantities() {
  return {{"counts", Quantity::counts},
          {"transmission", Quantity::transmission},
          {"attenuation", Quantity::attenuation},
          {"emission", Quantity::emission}};
}

Index frame_count(const Source& frames) {
  return frames ? frames->shape()[0] : 0;
}

}  // namespace

void ScanSettings::declare(Options& options) {
  options.heading("Input");
  options.add("axes", axes, "The order of a plain array's axes (default: view,row,column)")
      .shown_as("A,B,C");
  options.add("input", quantity, quantities(),
              "What it holds (default: counts with flats or darks, and else as the frames look)");
  options
      .add("air-level", air_level,
           "Open-beam counts, in place of flats; or emission's dark ground (default: from the "
           "detector's edges)")
      .within(-1e30, 1e30);
  options.add("min-transmission", least_transmission, "The floor under the logarithm")
      .within(1e-30, 1);
  angles.declare(options);
  corrections.declare(options);
}

ScanInput::ScanInput(const Run& run, Scan scan, ScanSettings& settings, bool needs_angles,
                     bool decides)
    : scan_(std::move(scan)) {
  if (settings.flats) scan_.flats = as_frames(settings.flats, *scan_.projections, settings.axes);
  if (settings.darks) scan_.darks = as_frames(settings.darks, *scan_.projections, settings.axes);
  read_angles(settings, needs_angles);
  AngleSettings& angles = settings.angles;
  if (decides && angles.range.empty() && !angles.radians && look_like_radians(scan_.degrees)) {
    for (double& angle : scan_.degrees) angle /= radians_per_degree;
    angles.radians = true;
    run.log.warn(
        "the angles span pi or 2 pi, so they are taken for radians; if they are degrees, give "
        "--angle-range");
  }

  const Quantity quantity = choose_quantity(run, settings, decides);
  if (quantity == Quantity::counts && settings.air_level.value_or(1) < 1e-30)
    throw InputError(
        fmt::format("--air-level is {:g}, but open-beam counts are positive.\nCorrect it, or use "
                    "--input emission.",
                    *settings.air_level));
  if (quantity != Quantity::counts) {
    refuse_idle({{"flats", settings.flats != nullptr},
                 {"darks", settings.darks != nullptr},
                 {"air-level", settings.air_level && quantity != Quantity::emission}},
                "on other data than counts", "use --input counts");
  }
  refuse_rivals(
      {{"flats", settings.flats != nullptr}, {"air-level", settings.air_level.has_value()}},
      "the open beam");
  if (quantity == Quantity::counts) drop_blank_flats(scan_);
  if (!settings.quantity && quantity == Quantity::attenuation && has_bright_edges(scan_)) {
    run.log.warn(
        "the data are taken for line integrals, but their edges are bright; for counts or "
        "transmissions, give --input");
  }
  settings.quantity = quantity;
  for (const std::string& line : describe_scan(scan_, quantity)) run.log.note("{}", line);
  if (needs_angles) AngleSettings::check_unit(scan_.degrees, run.log);

  if (quantity == Quantity::counts && !scan_.flats && !settings.air_level)
    settings.air_level = scan_.stated.air_level;
  if (quantity == Quantity::counts && !scan_.flats && !settings.air_level) {
    const double level =
        run.ranks.broadcast(run.ranks.rank() == 0 ? estimate_air_level(scan_, decides) : 0);
    run.log.note("air level: {:g} counts, from the detector's edges", level);
    settings.air_level = level;
  }
  if (quantity == Quantity::emission && !settings.air_level) {
    settings.air_level =
        run.ranks.broadcast(run.ranks.rank() == 0 ? estimate_ground_level(scan_) : 0);
    run.log.note("dark ground: {:g}, from the detector's edges", *settings.air_level);
  }
  correction_ = {quantity, settings.air_level, settings.least_transmission};
  settings.corrections.apply(scan_, correction_);
  paganin_strength_ = settings.corrections.paganin.complete(scan_, run.log);
  if (const std::optional<Index> window = settings.corrections.ring_window)
    ring_window_ = static_cast<int>(*window);
}

Quantity ScanInput::choose_quantity(const Run& run, const ScanSettings& settings,
                                    bool decides) const {
  if (settings.quantity) return *settings.quantity;
  if (settings.air_level || scan_.stated.air_level) return Quantity::counts;
  const Quantity usual = usual_quantity(scan_);
  if (scan_.flats || scan_.darks || !decides) return usual;
  if (usual == Quantity::attenuation) {
    const double open = run.ranks.broadcast(run.ranks.rank() == 0 ? open_beam_at_edges(scan_) : 0);
    if (open == 0) return usual;
    const Quantity found = std::abs(open - 1) < 0.03 ? Quantity::transmission : Quantity::counts;
    run.log.warn(
        "the sample is dark in an open beam of {:.3g}, so the data are taken for {}; for line "
        "integrals, give --input attenuation",
        open, name_of(found, quantities()));
    return found;
  }
  if (run.ranks.broadcast(run.ranks.rank() == 0 && is_bright_on_dark(scan_) ? 1 : 0) == 0)
    return usual;
  run.log.warn(
      "the sample is bright on a dark ground, so the data are taken for emission, with no "
      "logarithm; "
      "for a beam that does not reach the detector's edges, give --flats or --air-level");
  return Quantity::emission;
}

void ScanInput::read_angles(const ScanSettings& settings, bool needed) {
  if (!settings.angles.given())
    refuse_idle({{"endpoint", settings.angles.endpoint}}, "alone", "give --angle-range");
  const Source& list = settings.angles.list;
  if (settings.angles.given()) {
    scan_.degrees = settings.angles.degrees(shape()[0]);
    scan_.angle_source = list ? list->name() : "--angle-range";
  } else if (needed && scan_.degrees.empty()) {
    throw InputError(
        fmt::format("{} holds no angles for its {} views.\nGive --angles FILE, or even "
                    "steps: --angle-range 0,180 for a half turn, or 0,360 for a whole one.",
                    scan_.projections->name(), shape()[0]));
  }
  if (!needed) return;
  require_per_view(scan_.angle_source, std::ssize(scan_.degrees), "angles",
                   list ? list->info().note_on_title : "");
}

void ScanInput::require_per_view(const std::string& source, Index count, const std::string& things,
                                 const std::string& note) const {
  if (count == shape()[0]) return;
  throw InputError(
      fmt::format("{} gives {} {}, but {} has {} views.\nIt is read as [view {}, row {}, "
                  "column {}]. Give one per view, or another order with --axes.{}",
                  source, count, things, scan_.projections->name(), shape()[0], shape()[0],
                  shape()[1], shape()[2], note));
}

Range ScanInput::rows_in_file(Range rows) const {
  const Index bin = window().bin_rows;
  return Range{rows.begin * bin, rows.end * bin}.shifted(window().rows.begin);
}

ShareReader ScanInput::reader(const Geometry& geometry, const std::vector<Share>& shares) const {
  Correction correction = correction_;
  if (paganin_strength_) {
    // A cone divides the distance and the pixel by its magnification.
    const double x =
        *paganin_strength_ * magnification(geometry) / std::pow(window().bin_columns, 2);
    const double aspect = length(geometry.views[0].u) / length(geometry.views[0].v);
    correction.paganin_strength = {static_cast<float>(x * aspect * aspect), static_cast<float>(x)};
  }
  return {scan_, correction, ring_window_, shares};
}

void ScanInput::report(const Run& run, const PixelFaults& faults, Index dead_columns,
                       bool whole) const {
  const auto total = [&](Index count) {
    return static_cast<Index>(run.ranks.allreduce(static_cast<double>(count)));
  };
  const Index non_finite = total(faults.non_finite);
  const Index dead = total(faults.dead);
  const Index zeroed = total(faults.zeroed);
  const Index clamped = total(faults.clamped);
  const Index pixels = total(faults.pixels);
  if (whole && pixels > 0 && zeroed == pixels) {
    throw InputError(
        fmt::format("no pixel of {} is usable: {} are not finite, and {} have a flat no "
                    "brighter than their dark.\nCheck the data, flats and darks.",
                    scan_.projections->name(), non_finite, dead));
  }
  const Log& log = run.log;
  if (correction_.zinger_threshold) {
    const Index zingers = total(faults.zingers);
    log.note("zingers: {} pixel(s) were replaced", zingers);
    if (zingers > pixels / 20)
      log.warn(
          "--zingers replaced over 5 % of the pixels, and so blurs the data; its threshold is in "
          "the data's units");
  }
  if (ring_window_) log.note("rings: {} dead pixel(s) were filled in", total(dead_columns));
  if (non_finite > 0)
    log.warn("{} non-finite pixel(s) were filled in along their rows", non_finite);
  if (dead > 0)
    log.warn("{} pixel(s) with a flat no brighter than their dark were filled in", dead);
  if (zeroed > 0) log.warn("{} of them lie in rows with no usable pixel, and count as air", zeroed);
  if (clamped > 0) {
    log.warn("{} pixel(s) were raised to the least transmission, {:g}", clamped,
             correction_.least_transmission);
  }
}

Texts describe_scan(const Scan& scan, Quantity quantity) {
  const ArrayInfo& info = scan.projections->info();
  Texts lines{fmt::format("{}: {}; frames of {} x {} {}, holding {}", scan.name, scan.format,
                          info.shape[1], info.shape[2], info.type, name_of(quantity, quantities())),
              describe_frames(frame_count(scan.darks), frame_count(scan.flats), info.shape[0],
                              scan.degrees)};
  if (!scan.degrees.empty()) lines.back() += "; angles from " + scan.angle_source;
  if (scan.pixel_size && scan.stated.pixel.empty()) {
    lines.push_back(
        fmt::format("the file's pixel size is {:g} {}; it is recorded, and --pixel applies one",
                    scan.pixel_size->value, scan.pixel_size->units));
  }
  return lines;
}

}  // namespace ff::tomo
