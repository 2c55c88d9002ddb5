#include "jobs/mri/scan_input.hpp"

#include "src/core/arrays/rearranged.hpp"
#include "src/io/open_array.hpp"

namespace ff::jobs {
namespace {

using namespace mri;

Scan open_with_trajectory(const Console& console, const MriScanSettings& settings) {
  if (settings.data.empty()) {
    if (settings.trajectory.file.empty())
      throw InputError("there is no trajectory.\nName a scan, or give --traj.");
    return scan_of_trajectory(io::open_array(settings.trajectory.file, {"/trajectory"}));
  }
  Scan scan = open_scan(settings.data);
  console.note("{}", describe(scan));
  if (!settings.trajectory.file.empty()) {
    const io::Source array = io::open_array(settings.trajectory.file, {"/trajectory"});
    scan.trajectory = trajectory_table(array, scan);
    scan.trajectory_units = array->info().units;
  }
  if (scan.trajectory.columns == 0) {
    throw InputError(fmt::format("{} holds no trajectory.\nName one with --traj.", scan.name));
  }
  return scan;
}

std::optional<MapsFile> open_maps(const std::string& name, const Scan& scan) {
  if (name.empty()) return std::nullopt;
  MapsFile maps(io::open_array(name, {"/maps"}), scan.coils > 1);
  if (maps.coils() != scan.coils) {
    throw InputError(
        fmt::format("{} has {} coil(s) of {}, but {} has {} coil(s).\nSupply maps made from this "
                    "scan, with the coil first.",
                    maps.name(), maps.coils(), io::describe(maps.image()), scan.name, scan.coils));
  }
  if (maps.slices() != 1 && maps.slices() != std::ssize(scan.slices())) {
    throw InputError(
        fmt::format("{} has maps for {} slices, but {} has {}.\nSupply maps made from this scan.",
                    maps.name(), maps.slices(), scan.name, scan.slices().size()));
  }
  return maps;
}

}  // namespace

Option& TrajectorySettings::declare(Options& options) {
  Option& option = options
                       .add("traj", file,
                            "The trajectory, [..., 2 or 3] with kx first (default: the scan's own)")
                       .path();
  options.add("traj-units", units, unit_names(), "Its units (default: from its range)");
  options.add("third-column", third_column,
              Choices<ThirdColumn>{{"kz", ThirdColumn::kz}, {"weight", ThirdColumn::weight}},
              "What its third column holds (default: from its values)");
  return option;
}

ImageGeometry TrajectorySettings::encode(const Console& console, const Scan& scan,
                                         ImageRequest request) {
  request.units = units;
  request.third_column = third_column;
  ImageGeometry geometry(scan, request);
  units = geometry.units;
  console.note("trajectory: {}{}{}, {}", geometry.has_kz ? "3-D" : "2-D",
               geometry.stack ? " in a stack" : "",
               geometry.weight_column
                   ? fmt::format(", with weights in column {}", *geometry.weight_column + 1)
                   : "",
               name_of(geometry.units, unit_names()) +
                   (geometry.units == Units::cycles_per_fov
                        ? fmt::format(" of {:.0f} x {:.0f} pixels", 1 / geometry.stored_scale[1],
                                      1 / geometry.stored_scale[2])
                        : "") +
                   (geometry.units_guessed
                        ? fmt::format(", guessed from its reach of {:.4g}", geometry.largest)
                        : ""));
  const auto [z, y, x] = geometry.voxel;
  console.note(
      "image: {}{}{}", io::describe(geometry.kept),
      x > 0 ? fmt::format(", voxels of {:.4g} x {:.4g} x {:.4g} mm", z, y, x) : "",
      geometry.solved == geometry.kept ? "" : ", solved on " + io::describe(geometry.solved));
  return geometry;
}

void MriScanSettings::declare(Options& options, bool needs_samples) {
  options
      .add("data", data, "The scan: ISMRMRD, the CG-SENSE challenge's HDF5, or samples [coil, ...]")
      .positional()
      .path()
      .is_required = needs_samples;
  trajectory.declare(options);
  options
      .add("shape", shape,
           "The image's size in pixels (default: from the header, the maps or the trajectory)")
      .shown_as("[Z,]Y,X")
      .length({2, 3})
      .within(1, nufft::longest_image_side);
  options.add("pad", pad, "Work on a field of view this many times as wide, and keep its middle")
      .within(1, 4);
}

MapsFile::MapsFile(const io::Source& array, bool flat) : array_(array) {
  const Shape& shape = array->shape();
  if (array->info().from_bart) {
    const auto dimension = [&](std::size_t number) {
      return number < shape.size() ? shape[shape.size() - 1 - number] : 1;
    };
    sets_ = dimension(4);
    if (io::section_count(shape, 4) != sets_ * dimension(13)) {
      throw InputError(
          fmt::format("{} varies along another dimension than space, coil, map set and slice (0 to "
                      "4, and 13).\nPick one index of it, as with bart slice.",
                      name()));
    }
  } else if (shape.size() == 3 && flat) {
    array_ = io::with_axes(array, {0, io::new_axis, 1, 2});
  }
  if (sets_ > 1)
    io::input_log().warn(
        fmt::format("{} has {} sets of maps; only the first is used", name(), sets_));
  slices_ = io::section_count(array_->shape(), 4) / sets_;
}

Shape MapsFile::image() const {
  return io::section_of(array_, 3, 0)->shape();
}

io::Source MapsFile::of_slice(Index number) const {
  return io::section_of(array_, 4, number % slices_ * sets_);
}

MriInput::MriInput(const Console& console, MriScanSettings& settings, const std::string& maps_name)
    : scan(open_with_trajectory(console, settings)),
      maps(open_maps(maps_name, scan)),
      geometry(settings.trajectory.encode(
          console, scan,
          {{}, {}, as_volume(settings.shape), maps ? maps->image() : Shape(), settings.pad})) {
  settings.shape = geometry.kept;
  if (maps && maps->image() != geometry.solved) {
    throw InputError(
        fmt::format("{} has maps of {}, but the image is solved on {}.\nGive the --shape and --pad "
                    "that the maps were made with.",
                    maps->name(), io::describe(maps->image()), io::describe(geometry.solved)));
  }
}

std::string describe(const Scan& scan) {
  return fmt::format("{}: {}, {} coil(s), {} series, {} samples per coil", scan.name, scan.format,
                     scan.coils, scan.series.size(), scan.samples());
}

Shape as_volume(Shape shape) {
  if (shape.size() == 2) shape.insert(shape.begin(), 1);
  return shape;
}

}  // namespace ff::jobs
