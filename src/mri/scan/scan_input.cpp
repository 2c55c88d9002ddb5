#include "src/mri/scan/scan_input.hpp"

#include <fmt/ranges.h>

#include "src/core/arrays/rearranged.hpp"

namespace ff::mri {
namespace {

Scan with_trajectory(Scan scan) {
  if (scan.trajectory.columns > 0) return scan;
  throw InputError(fmt::format("{} holds no trajectory.\nName one with --traj.", scan.name));
}

std::optional<MapsArray> maps_for(const Source& array, const Scan& scan) {
  if (!array) return std::nullopt;
  MapsArray maps(array, scan.coils > 1);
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
}

ImageGeometry TrajectorySettings::encode(const Log& log, const Scan& scan, ImageRequest request) {
  request.units = units;
  request.third_column = third_column;
  ImageGeometry geometry(scan, request);
  units = geometry.units;
  log.note("trajectory: {}{}{}, {}", geometry.has_kz ? "3-D" : "2-D",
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
  log.note(
      "image: {}{}{}", describe_shape(geometry.kept),
      x > 0 ? fmt::format(", voxels of {:.4g} x {:.4g} x {:.4g} mm", z, y, x) : "",
      geometry.solved == geometry.kept ? "" : ", solved on " + describe_shape(geometry.solved));
  return geometry;
}

void ScanSettings::declare(Options& options) {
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

MapsArray::MapsArray(const Source& array, bool flat) : array_(array) {
  const Shape& shape = array->shape();
  if (array->info().from_bart) {
    const auto dimension = [&](std::size_t number) {
      return number < shape.size() ? shape[shape.size() - 1 - number] : 1;
    };
    sets_ = dimension(4);
    if (section_count(shape, 4) != sets_ * dimension(13)) {
      throw InputError(
          fmt::format("{} varies along another dimension than space, coil, map set and slice (0 to "
                      "4, and 13).\nPick one index of it, as with bart slice.",
                      name()));
    }
  } else if (shape.size() == 3 && flat) {
    array_ = with_axes(array, {0, new_axis, 1, 2});
  }
  if (sets_ > 1)
    warn_once(fmt::format("{} has {} sets of maps; only the first is used", name(), sets_));
  slices_ = section_count(array_->shape(), 4) / sets_;
}

Shape MapsArray::image() const {
  return section_of(array_, 3, 0)->shape();
}

Source MapsArray::of_slice(Index number) const {
  return section_of(array_, 4, number % slices_ * sets_);
}

ScanInput::ScanInput(const Log& log, Scan given, ScanSettings& settings)
    : scan(with_trajectory(std::move(given))),
      maps(maps_for(settings.maps, scan)),
      geometry(settings.trajectory.encode(
          log, scan,
          {{}, {}, as_volume(settings.shape), maps ? maps->image() : Shape(), settings.pad})) {
  settings.shape = geometry.kept;
  if (maps && maps->image() != geometry.solved) {
    throw InputError(
        fmt::format("{} has maps of {}, but the image is solved on {}.\nGive the --shape and --pad "
                    "that the maps were made with.",
                    maps->name(), describe_shape(maps->image()), describe_shape(geometry.solved)));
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

std::vector<Complex> kept_part(const View<const Complex>& images, const ImageGeometry& geometry,
                               double factor) {
  const std::vector<Complex> solved = download(images);
  Box box = whole_box(images.shape());
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Index side = geometry.kept[axis];
    box[box.size() - 3 + axis] = Range{0, side}.shifted(geometry.solved[axis] / 2 - side / 2);
  }
  std::vector<Complex> kept(element_count(shape_of(box)));
  for_each_run(images.shape(), box, [&](const Box& run, Index from, Index to) {
    std::transform(&solved[from], &solved[from] + element_count(shape_of(run)), &kept[to],
                   [&](std::complex<double> value) { return Complex(factor * value); });
  });
  return kept;
}

}  // namespace ff::mri
