#include "src/mri/scan/scan_input.hpp"

#include "src/core/length.hpp"
#include "src/mri/distances.hpp"
#include "src/mri/scan/cartesian.hpp"
#include "src/mri/scan/readout_axis.hpp"

namespace ff::mri {
namespace {

Scan with_trajectory(Scan scan, Intent intent) {
  complete_trajectory(scan);
  if (intent == Intent::reconstruction) put_readouts_last(scan);
  return scan;
}

bool lies_alike(const Pose& a, const Pose& b) {
  return apart(a.middle, b.middle) < 1 &&
         apart(a.axes[0], b.axes[0]) + apart(a.axes[1], b.axes[1]) < 0.02;
}

void describe_trajectory(const Log& log, const Scan& scan, const ImageGeometry& geometry) {
  if (scan.cartesian) return log.note("trajectory: Cartesian, {}", geometry.stack ? "3-D" : "2-D");
  Shape pixels;
  for (std::size_t axis = geometry.has_kz ? 0 : 1;
       geometry.units == Units::cycles_per_fov && axis < 3; ++axis)
    pixels.push_back(std::lround(1 / geometry.stored_scale.at(axis)));
  log.note("trajectory: {}{}{}, {}", geometry.has_kz ? "3-D" : "2-D",
           geometry.stack ? " in a stack" : "",
           geometry.weight_column
               ? fmt::format(", with weights in column {}", *geometry.weight_column + 1)
               : "",
           name_of(geometry.units, unit_names()) +
               (geometry.units == Units::cycles_per_fov
                    ? fmt::format(" of {} pixels", describe_shape(pixels))
                    : "") +
               (geometry.units_guessed
                    ? fmt::format(", guessed from its reach of {:.4g}", geometry.largest)
                    : ""));
  if (geometry.fill > rounded_fill)
    log.note("it passes the edge of k-space by {:.2g} %; those samples wrap round",
             100 * (geometry.fill - 1));
}

std::optional<MapsArray> maps_for(const Source& array, const Scan& scan, Intent intent) {
  if (!array) return std::nullopt;
  MapsArray maps(array, scan.coils > 1);
  if (intent == Intent::format_1) maps.keep_first_set();
  if (maps.coils() != scan.coils) {
    throw InputError(fmt::format(
        "{} has {} coil(s) of {}, but {} has {} coil(s).\nSupply maps made from this "
        "scan, with the coil first.",
        maps.name(), maps.coils(), describe_shape(maps.image()), scan.name, scan.coils));
  }
  if (maps.slices() != 1 && maps.slices() != std::ssize(scan.slices())) {
    throw InputError(
        fmt::format("{} has maps for {} slices, but {} has {}.\nSupply maps made from this scan.",
                    maps.name(), maps.slices(), scan.name, scan.slices().size()));
  }
  return maps;
}

}  // namespace

void TrajectorySettings::declare(Options& options) {
  options.heading("Input");
  options.add("traj-units", units, unit_names(), "Its units (default: from its range)");
  options.add("third-column", third_column,
              Choices<ThirdColumn>{{"kz", ThirdColumn::kz}, {"weight", ThirdColumn::weight}},
              "What its third column holds (default: from its values)");
  options
      .add("fov", field_of_view,
           "The image's field of view, such as 240mm, for k in 1/m and the voxel's size (default: "
           "the header's)")
      .shown_as("[[Z,]Y,]X");
}

ImageGeometry TrajectorySettings::encode(const Log& log, const Scan& scan, ImageRequest request) {
  if (scan.cartesian) {
    refuse_idle({{"traj-units", units.has_value()}, {"third-column", third_column.has_value()}},
                "on a scan with no trajectory", "give --traj");
  }
  request.units = units;
  request.third_column = third_column;
  for (const double metres : parse_lengths(field_of_view, "--fov", 1e-6, 100))
    request.field.push_back(1000 * metres);
  if (request.field.size() > 3) throw InputError("--fov takes up to three lengths, as Z,Y,X.");
  ImageGeometry geometry(scan, request);
  if (request.field.size() == 2 && geometry.kept[0] > 1)
    throw InputError(fmt::format("--fov has two lengths, but the image is {}.\nGive one, or three.",
                                 describe_shape(geometry.kept)));
  if (!scan.cartesian) units = geometry.units;
  describe_trajectory(log, scan, geometry);
  const auto [z, y, x] = geometry.voxel;
  log.note(
      "image: {}{}{}", describe_shape(geometry.kept),
      x > 0 ? fmt::format(", voxels of {}{:.4g} x {:.4g} mm",
                          z > 0 ? fmt::format("{:.4g} x ", z) : "", y, x)
            : "",
      geometry.solved == geometry.kept ? "" : ", solved on " + describe_shape(geometry.solved));
  return geometry;
}

void ScanSettings::declare(Options& options, const std::string& default_pad) {
  trajectory.declare(options);
  options
      .add("shape", shape,
           "The image's size in pixels (default: from the header, the maps or the trajectory)")
      .shown_as("[Z,]Y,X")
      .length({2, 3})
      .within(1, nufft::longest_image_side);
  options
      .add("pad", pad,
           "Work on a field of view this many times as wide, and keep its middle (default: " +
               default_pad + ")")
      .within(1, 4)
      .or_auto();
}

ScanInput::ScanInput(const Log& log, Scan given, ScanSettings& settings, Intent intent)
    : scan(with_trajectory(std::move(given), intent)),
      slices(scan.slices()),
      maps(maps_for(settings.maps, scan, intent)),
      geometry(settings.trajectory.encode(log, scan,
                                          {{},
                                           {},
                                           as_volume(settings.shape),
                                           maps ? maps->image() : Shape(),
                                           settings.pad,
                                           {},
                                           intent})),
      field(FieldMap::open(log, scan, geometry.kept, settings.field,
                           intent != Intent::plain_operator)),
      delays(slices.size()),
      may_lack_trajectory(scan.cartesian && !scan.header && !settings.cartesian) {
  settings.shape = geometry.kept;
  refuse_idle({{"cartesian", settings.cartesian && !scan.cartesian}}, "on a scan with a trajectory",
              "drop that");
  if (settings.cartesian == false)
    throw InputError(fmt::format("{} holds no trajectory.\nName one with --traj.", scan.name));
  cut_into_frames(log, geometry, settings.frames, scan);
  if (settings.frames.basis) basis = join_for_basis(log, geometry, settings.frames, scan);
  slices = scan.slices();
  if (scan.calibration && !maps && intent != Intent::plain_operator) take_calibration(log);
  if (maps && maps->image() != geometry.solved) {
    throw InputError(
        fmt::format("{} has maps of {}, but the image is solved on {}.\nGive the --shape and --pad "
                    "that the maps were made with.",
                    maps->name(), describe_shape(maps->image()), describe_shape(geometry.solved)));
  }
}

void ScanInput::take_calibration(const Log& log) {
  Scan readouts = *scan.calibration;
  try {
    complete_trajectory(readouts);
    if (!readouts.has_own_encoding && readouts.cartesian == scan.cartesian) {
      if (readouts.trajectory.columns != scan.trajectory.columns)
        throw InputError("their trajectory has other columns");
      calibration_geometry = geometry;
    } else {
      ImageGeometry own(
          readouts, {scan.cartesian ? std::nullopt : std::optional(geometry.units), {}, {}, {}});
      if ((own.solved[0] > 1) != (geometry.solved[0] > 1))
        throw InputError("only one of them and the image is 3-D");
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const bool measured = own.voxel.at(axis) > 0 && geometry.voxel.at(axis) > 0;
        own.scale.at(axis) *= measured ? geometry.voxel.at(axis) / own.voxel.at(axis)
                                       : static_cast<double>(own.kept[axis]) /
                                             static_cast<double>(geometry.kept[axis]);
      }
      calibration_geometry = own;
    }
  } catch (const InputError& error) {
    const std::string cause = error.what();
    return log.warn(
        "the calibration readouts cannot be used, so the coil maps come from the others: {}",
        cause.substr(0, cause.find(".\n")));
  }
  calibration = std::move(readouts);
  log.note("calibration: {} samples per coil, for the coil maps", calibration->samples());
  for (Index slice = 0; slice < std::ssize(slices); ++slice) {
    if (calibration_series(slice).empty())
      log.warn_once(
          "no calibration readouts lie in the plane of some slice, so its coil maps come from its "
          "own samples");
  }
}

SampleLayout ScanInput::layout(Index series) const {
  SampleLayout layout{geometry.trajectory(scan, scan.series[series])};
  if (field) layout.times = field->times(scan, scan.series[series], layout.positions);
  layout.factors = delays[slice_of(series)].apply(layout.positions);
  if (!basis) return layout;
  for (const Readout& readout : scan.series[series].readouts)
    layout.basis_times.insert(layout.basis_times.end(), readout.in_scan.size(), readout.time);
  return layout;
}

Scan ScanInput::pictured() const {
  Scan images;
  images.name = scan.name;
  images.header = scan.header;
  for (const Series& series : scan.series) {
    for (Index term = 0; term < terms(); ++term) {
      Labels labels = series.labels;
      labels.contrast = labels.contrast * terms() + term;
      images.series.push_back({labels, {}, {}, series.pose});
    }
  }
  return images;
}

Range ScanInput::calibration_series(Index slice) const {
  const Series& image = scan.series[slices[slice].begin];
  for (const Range range : calibration ? calibration->slices() : std::vector<Range>()) {
    const Series& first = calibration->series[range.begin];
    const bool alike = !calibration->has_own_encoding || lies_alike(first.pose, image.pose);
    if (first.labels.slice == image.labels.slice && alike) return range;
  }
  return {};
}

SampleLayout ScanInput::calibration_layout(Index slice, Index series) const {
  const Series& chosen = calibration->series[series];
  SampleLayout layout{calibration_geometry->trajectory(*calibration, chosen)};
  if (field) layout.times = recorded_times(*calibration, chosen);
  if (!calibration->has_own_encoding) layout.factors = delays[slice].apply(layout.positions);
  return layout;
}

FieldOnGrid ScanInput::field_of(Index slice, const Shape& solved) const {
  if (!field) return nullptr;
  return
      [this, slice, solved](const Shape& grid) { return field->frequencies(slice, grid, solved); };
}

Index ScanInput::slice_of(Index series) const {
  return std::ranges::upper_bound(slices, series, {}, &Range::end) - slices.begin();
}

std::string describe(const Scan& scan) {
  return fmt::format("{}: {}, {} coil(s), {} series, {} samples per coil", scan.name, scan.format,
                     scan.coils, scan.series.size(), scan.samples());
}

Shape as_volume(Shape shape) {
  if (shape.size() == 2) shape.insert(shape.begin(), 1);
  return shape;
}

}  // namespace ff::mri
