#include "jobs/tomo/scan_input.hpp"

#include "src/io/open_array.hpp"

namespace ff::jobs {
namespace {

using tomo::CenterMethod;
using tomo::Quantity;

Choices<Quantity> quantities() {
  return {{"counts", Quantity::counts},
          {"transmission", Quantity::transmission},
          {"attenuation", Quantity::attenuation}};
}

Index frame_count(const io::Source& frames) {
  return frames ? frames->shape()[0] : 0;
}

Texts summary(const std::string& name, const tomo::Scan& scan, Quantity quantity) {
  const io::ArrayInfo& info = scan.projections->info();
  Texts lines{fmt::format("{}: {}; frames of {} x {} {}, holding {}", name, scan.format,
                          info.shape[1], info.shape[2], info.type, name_of(quantity, quantities())),
              tomo::describe_frames(frame_count(scan.darks), frame_count(scan.flats), info.shape[0],
                                    scan.degrees)};
  if (!scan.degrees.empty()) lines.back() += "; angles from " + scan.angle_source;
  if (scan.pixel_size) {
    lines.push_back(
        fmt::format("the file's pixel size is {:g} {}; it is recorded, and --pixel applies one",
                    *scan.pixel_size, scan.pixel_units));
  }
  return lines;
}

}  // namespace

void ScanSettings::declare(Options& options) {
  options.add("data", data, "The scan, as Data Exchange, NXtomo, TIFF, .npy or file.h5:/dataset")
      .positional()
      .required()
      .path();
  options.add("axes", axes, "The order of a plain array's axes (default: view,row,column)")
      .shown_as("A,B,C");
  options.add(
      "input", quantity, quantities(),
      "What it holds (default: counts if integers or with flats or darks, else attenuation)");
  options.add("flats", flats, "Open-beam frames, in place of the scan's own").path();
  options.add("darks", darks, "Frames without beam, in place of the scan's own").path();
  options
      .add("air-level", air_level,
           "Open-beam counts, in place of flats (default with none: from the detector's edges)")
      .within(1e-30, 1e30);
  options.add("min-transmission", least_transmission, "The floor under the logarithm")
      .within(1e-30, 1);
  angles.declare(options);
}

ScanInput::ScanInput(const Context& context, ScanSettings& settings, bool needs_angles)
    : context_(context),
      scan_(tomo::open_scan(settings.data, {settings.axes, settings.angles.radians,
                                            needs_angles && !settings.angles.given()})) {
  if (!settings.flats.empty())
    scan_.flats =
        tomo::as_frames(io::open_array(settings.flats), *scan_.projections, settings.axes);
  if (!settings.darks.empty())
    scan_.darks =
        tomo::as_frames(io::open_array(settings.darks), *scan_.projections, settings.axes);
  if (settings.angles.endpoint && !settings.angles.given()) {
    throw InputError("--endpoint applies to --angle-range.\nGive both, or neither.");
  }
  if (settings.angles.given()) {
    scan_.degrees = settings.angles.degrees(shape()[0]);
    scan_.angle_source = settings.angles.angles.empty() ? "--angle-range" : settings.angles.angles;
  } else if (needs_angles && scan_.degrees.empty()) {
    throw InputError(
        fmt::format("{} holds no angles for its {} views.\nGive --angles FILE, or even "
                    "steps such as --angle-range 0,180.",
                    settings.data, shape()[0]));
  }
  if (needs_angles) require_per_view(scan_.angle_source, std::ssize(scan_.degrees), "angles");

  const bool names_counts =
      settings.air_level || !settings.flats.empty() || !settings.darks.empty();
  const Quantity quantity =
      settings.quantity.value_or(names_counts ? Quantity::counts : tomo::usual_quantity(scan_));
  if (names_counts && quantity != Quantity::counts) {
    throw InputError(
        "--flats, --darks and --air-level apply to counts.\nDrop them, or use --input counts.");
  }
  if (settings.air_level && !settings.flats.empty()) {
    throw InputError("--flats and --air-level both give the open beam.\nDrop one of them.");
  }
  if (quantity == Quantity::counts) tomo::drop_blank_flats(scan_);
  if (!settings.quantity && quantity == Quantity::attenuation && tomo::has_bright_edges(scan_)) {
    context.console.warn(
        "the data are taken for line integrals, but their edges are bright; for counts or "
        "transmissions, give --input");
  }
  settings.quantity = quantity;
  for (const std::string& line : summary(settings.data, scan_, quantity))
    context.console.note("{}", line);
  if (needs_angles) AngleSettings::check_unit(scan_.degrees, context.console);

  if (quantity == Quantity::counts && !scan_.flats && !settings.air_level) {
    const double level =
        context.world.broadcast(context.world.rank() == 0 ? tomo::estimate_air_level(scan_) : 0);
    context.console.note("air level: {:g} counts, from the detector's edges", level);
    settings.air_level = level;
  }
  correction_ = {quantity, settings.air_level, settings.least_transmission};
}

void ScanInput::require_per_view(const std::string& source, Index count,
                                 const std::string& things) const {
  if (count == shape()[0]) return;
  throw InputError(
      fmt::format("{} gives {} {}, but {} has {} views.\nIt is read as [view {}, row {}, "
                  "column {}]. Give one per view, or another order with --axes.",
                  source, count, things, scan_.projections->name(), shape()[0], shape()[0],
                  shape()[1], shape()[2]));
}

tomo::Center ScanInput::find_center(Range rows) const {
  const Communicator& world = context_.world;
  tomo::Center center{0, CenterMethod::none};
  if (world.rank() == 0) center = tomo::find_center(scan_, correction_, rows, context_.device());
  center.column = world.broadcast(center.column);
  center.method = static_cast<CenterMethod>(world.broadcast(static_cast<int>(center.method)));

  const Console& console = context_.console;
  if (center.method == CenterMethod::opposite_views) {
    console.note("centre: column {:.2f}, from opposite views", center.column);
    constexpr double poor_match = 0.3;
    if (center.mismatch > poor_match) {
      console.warn(
          "opposite views match poorly, so the centre is doubtful; check the angles, or give "
          "--center");
    }
  } else if (center.method == CenterMethod::centroid) {
    console.note("centre: column {:.2f}, from the views' centroids", center.column);
    console.warn("no views are opposite, and that centre holds only if the sample stays in view");
  }
  return center;
}

Array<float> ScanInput::load(const tomo::Share& share) const {
  Array<float> frames({share.views.size(), share.rows.size(), shape()[2]}, context_.device());
  tomo::PixelFaults faults;
  Index pixels = 0;
  // Rows that two slabs hold are read once more beforehand, to count their faults only once.
  for (const auto& [rows, times] : {std::pair{share.repeated_rows, -1}, {share.rows, 1}}) {
    if (rows.empty() || share.views.empty()) continue;
    Progress progress(context_.console, "reading");
    const tomo::ProjectionReader reader(scan_, correction_, rows, context_.device());
    const View<float> target = frames.reshaped({share.views.size(), rows.size(), shape()[2]});
    const Index batch = ceil_div(io::transfer_values, rows.size() * shape()[2]);
    for (const Range views : pieces_of({0, share.views.size()}, batch)) {
      faults.add(reader.read(views.shifted(share.views.begin), target.part(views)), times);
      progress.update(static_cast<double>(views.end) / static_cast<double>(share.views.size()));
    }
    pixels += times * target.size();
  }
  report(faults, pixels);
  return frames;
}

void ScanInput::report(const tomo::PixelFaults& faults, Index own_pixels) const {
  const auto total = [&](Index count) {
    return static_cast<Index>(context_.world.sum(static_cast<double>(count)));
  };
  const Index non_finite = total(faults.non_finite);
  const Index dead = total(faults.dead);
  const Index zeroed = total(faults.zeroed);
  const Index clamped = total(faults.clamped);
  const Index pixels = total(own_pixels);
  if (pixels > 0 && zeroed == pixels) {
    throw InputError(
        fmt::format("no pixel of {} is usable: {} are not finite, and {} have a flat no "
                    "brighter than their dark.\nCheck the data, flats and darks.",
                    scan_.projections->name(), non_finite, dead));
  }
  const Console& console = context_.console;
  if (non_finite > 0)
    console.warn("{} non-finite pixel(s) were filled in along their rows", non_finite);
  if (dead > 0)
    console.warn("{} pixel(s) with a flat no brighter than their dark were filled in", dead);
  if (zeroed > 0)
    console.warn("{} of them lie in rows with no usable pixel, and count as air", zeroed);
  if (clamped > 0) {
    console.warn("{} pixel(s) were raised to the least transmission, {:g}", clamped,
                 correction_.least_transmission);
  }
}

void describe_scan(const std::string& name, const Console& console) {
  const tomo::Scan scan = tomo::open_scan(name, {});
  for (const std::string& line : summary(name, scan, tomo::usual_quantity(scan)))
    console.answer("{}", line);
  if (scan.degrees.empty()) console.answer("it holds no angles: give --angles or --angle-range");
}

}  // namespace ff::jobs
