#include "src/mri/forward.hpp"

#include "kernels/core/device.hpp"
#include "src/mri/sense.hpp"

namespace ff::mri {
namespace {

bool is_flat(const Scan& scan, const TrajectorySettings& settings) {
  if (scan.trajectory.columns == 2 || settings.third_column == ThirdColumn::weight) return true;
  const std::vector<double> third = scan.trajectory.column(scan.series[0], 2);
  return std::all_of(third.begin(), third.end(), [](double value) { return value == 0; });
}

/// The images [1, z, y, x] in an array, whichever axes count them.
std::vector<Source> each_image(const Source& array, const Shape& image) {
  const std::size_t axes = image[0] == 1 ? 2 : 3;
  std::vector<Source> images(section_count(array->shape(), axes));
  for (Index i = 0; i < std::ssize(images); ++i)
    images[i] = section_of(section_of(array, axes, i), 4, 0);
  return images;
}

void check_forward_arrays(const MapsArray& images, const MapsArray& per_coil, bool has_maps) {
  const Index count = images.slices() * images.sets() * images.coils();
  if (count != (has_maps ? per_coil.sets() : images.coils()) || per_coil.coils() > most_coils) {
    throw InputError(fmt::format(
        "{} holds {} images.\nGive one image for each set of --maps, or one for each of at most "
        "{} coils without.",
        images.name(), count, most_coils));
  }
  if (std::ranges::max(images.image()) > nufft::longest_image_side) {
    throw InputError(
        fmt::format("{} is an image of {}, over the limit of {} a side.\nName a smaller one.",
                    images.name(), describe_shape(images.image()), nufft::longest_image_side));
  }
  if (per_coil.image() != images.image() || per_coil.slices() > 1) {
    throw InputError(
        fmt::format("{} has {} slice(s) of maps of {}, but {} is one image of {}.\nSupply maps "
                    "[coil, z, y, x] of that size.",
                    per_coil.name(), per_coil.slices(), describe_shape(per_coil.image()),
                    images.name(), describe_shape(images.image())));
  }
}

}  // namespace

void ForwardSettings::declare(Options& options) {
  trajectory.declare(options);
  field.declare(options);
  nufft.declare(options);
}

ForwardPlan plan_forward(const Run& run, const Source& image, const Scan& scan,
                         ForwardSettings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  settings.nufft.check();
  if (scan.series.size() > 1) {
    throw InputError(
        fmt::format("{} has {} frames, but forward makes one.\nGive the trajectory of one frame.",
                    scan.name, scan.series.size()));
  }
  const bool has_maps = settings.maps != nullptr;
  const bool flat = is_flat(scan, settings.trajectory);
  std::optional<MapsArray> maps;
  if (has_maps) maps.emplace(settings.maps, flat || section_of(image, 3, 0)->shape()[0] == 1);
  const MapsArray images(image, flat && (!maps || maps->sets() > 1));
  const Shape shape = images.image();
  if (maps && element_count(image->shape()) == element_count(shape)) maps->keep_first_set();
  const MapsArray& per_coil = maps ? *maps : images;
  check_forward_arrays(images, per_coil, has_maps);
  const Index count = scan.samples();
  const ImageGeometry geometry = settings.trajectory.encode(run.log, scan, {{}, {}, shape, {}});
  std::optional<FieldMap> field = FieldMap::open(run.log, scan, shape, settings.field, false);
  SampleLayout layout{geometry.trajectory(scan, scan.series[0])};
  if (field) layout.times = field->times(scan, scan.series[0], layout.positions);
  const Encoding encoding{shape, settings.nufft, false, field.has_value(), settings.field.segments};
  run.log.note("{} coil(s) of {} samples; {}", per_coil.coils(), count,
               describe(encoding.grid(count)));
  const int coil_batch =
      plan_forward_coils(run, per_coil.coils(), encoding, count, per_coil.sets());
  return {std::move(settings),
          has_maps ? each_image(image, shape) : std::vector<Source>(),
          per_coil.of_slice(0),
          std::move(layout),
          std::move(field),
          encoding,
          coil_batch};
}

int plan_forward_coils(const Run& run, Index coils, const Encoding& encoding, Index samples,
                       Index sets) {
  const RankBytes bytes = [&](Range own, int coil_batch) {
    return ((own.size() + 1) * sets * element_count(encoding.image) + own.size() * samples) *
               Index{sizeof(Complex)} +
           samples * Index{sizeof(KPoint)} +
           encoding.transform_bytes(samples, coil_batch, std::max<Index>(sets, coil_batch));
  };
  const int coil_batch = plan_coils(run, coils, encoding.nufft.largest_coil_batch(), bytes);
  count_series_on_host(run, samples, encoding.image);
  return coil_batch;
}

void forward(const Run& run, const ForwardPlan& plan, ArraySink& samples) {
  const Run::Scope scope(run);
  samples.require(plan.shape(), 2);
  const Index coils = plan.shape()[0];
  const Range own = own_coils(run, coils);
  const bool has_maps = !plan.images.empty();
  const Array<Complex> image(with_sets(plan.encoding.image, std::ssize(plan.per_coil)),
                             run.device());
  const Array<Complex> per_coil(with_coils(image.shape(), own.size()), run.device());
  const Array<Complex> seen({own.size(), plan.shape()[1]}, run.device());
  CoilMixing(coils).load(plan.per_coil, own, 1, per_coil);
  if (has_maps) CoilMixing(1).load(plan.images, {0, 1}, 1, image);
  const auto transform = plan.encoding.transform(
      run.log, upload(plan.layout.positions, run.device()), plan.layout.times,
      [&](const Shape& grid) { return plan.field->frequencies(0, grid, grid); }, plan.coil_batch);
  const View<Complex> maps = has_maps ? per_coil.part({0, own.size()}) : View<Complex>();
  Sense(*transform, maps, coils, run.ranks).forward(has_maps ? image : per_coil, seen);
  samples.add({own, {0, plan.shape()[1]}}, as_floats(seen));
  samples.wait();
  synchronize(run.device());
}

}  // namespace ff::mri
