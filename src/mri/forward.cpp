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

void check_forward_arrays(const MapsArray& images, const MapsArray& per_coil, bool has_maps) {
  if (images.slices() > 1 || (has_maps && images.coils() > 1) || per_coil.coils() > most_coils) {
    throw InputError(
        fmt::format("{} holds {} images.\nGive one image with --maps, or one for each of at most "
                    "{} coils without.",
                    images.name(), images.slices() * images.coils(), most_coils));
  }
  if (std::ranges::max(images.image()) > nufft::longest_image_side) {
    throw InputError(
        fmt::format("{} is an image of {}, over the limit of {} a side.\nName a smaller one.",
                    images.name(), describe_shape(images.image()), nufft::longest_image_side));
  }
  if (per_coil.image() != images.image() || per_coil.slices() > 1) {
    throw InputError(
        fmt::format("{} has {} set(s) of maps of {}, but {} is one image of {}.\nSupply maps "
                    "[coil, z, y, x] of that size.",
                    per_coil.name(), per_coil.slices(), describe_shape(per_coil.image()),
                    images.name(), describe_shape(images.image())));
  }
}

}  // namespace

void ForwardSettings::declare(Options& options) {
  trajectory.declare(options);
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
  const MapsArray images(image, !has_maps && is_flat(scan, settings.trajectory));
  const Shape shape = images.image();
  const MapsArray per_coil = has_maps ? MapsArray(settings.maps, shape[0] == 1) : images;
  check_forward_arrays(images, per_coil, has_maps);
  const Index count = scan.samples();
  const ImageGeometry geometry = settings.trajectory.encode(run.log, scan, {{}, {}, shape, {}});
  const Grid grid = settings.nufft.grid(shape, count);
  run.log.note("{} coil(s) of {} samples; {}", per_coil.coils(), count, describe(grid));
  const int coil_batch =
      plan_forward_coils(run, per_coil.coils(), grid, count, settings.nufft.largest_coil_batch());
  return {std::move(settings),
          has_maps ? images.of_slice(0) : nullptr,
          per_coil.of_slice(0),
          geometry.trajectory(scan, scan.series[0]),
          grid,
          coil_batch};
}

int plan_forward_coils(const Run& run, Index coils, const Grid& grid, Index samples,
                       int largest_batch) {
  const RankBytes bytes = [&](Range own, int coil_batch) {
    return ((own.size() + 1) * element_count(grid.image()) + own.size() * samples) *
               Index{sizeof(Complex)} +
           samples * Index{sizeof(KPoint)} + Nufft::bytes(grid, samples, coil_batch);
  };
  const int coil_batch = plan_coils(run, coils, largest_batch, bytes);
  count_series_on_host(run, samples, grid.image());
  return coil_batch;
}

void forward(const Run& run, const ForwardPlan& plan, ArraySink& samples) {
  const Run::Scope scope(run);
  samples.require(plan.shape(), 2);
  const Index coils = plan.shape()[0];
  const Shape& shape = plan.grid.image();
  const Range own = own_coils(run, coils);
  const Array<Complex> per_coil({own.size(), shape[0], shape[1], shape[2]}, run.device());
  const Array<Complex> image(shape, run.device());
  const Array<Complex> seen({own.size(), plan.shape()[1]}, run.device());
  CoilMixing(coils).load({plan.per_coil}, own, 1, per_coil);
  if (plan.image) CoilMixing(1).load({plan.image}, {0, 1}, 1, image);
  const Nufft transform(plan.grid, upload(plan.trajectory, run.device()), plan.coil_batch);
  const View<Complex> maps = plan.image ? per_coil.part({0, own.size()}) : View<Complex>();
  Sense(transform, maps, coils, run.ranks).forward(plan.image ? image : per_coil, seen);
  samples.add({own, {0, plan.shape()[1]}}, as_floats(seen));
  samples.wait();
  synchronize(run.device());
}

}  // namespace ff::mri
