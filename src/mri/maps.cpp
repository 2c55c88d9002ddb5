#include "src/mri/maps.hpp"

#include "kernels/core/device.hpp"
#include "src/mri/calibrate/corrections.hpp"
#include "src/mri/coils/slice_maps.hpp"

namespace ff::mri {

void MapsSettings::declare(Options& options) {
  scan.declare(options, "as wide as the object");
  declare_corrections(options, scan);
  espirit.declare(options);
  coils.declare(options);
}

Shape MapsPlan::shape() const {
  const Shape& image = input->geometry.solved;
  return {std::ssize(input->slices),
          *settings.espirit.sets,
          input->scan.coils,
          image[0],
          image[1],
          image[2]};
}

MapsPlan plan_maps(const Run& run, Scan scan, MapsSettings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  const auto input =
      std::make_shared<ScanInput>(run.log, std::move(scan), settings.scan, Intent::reconstruction);
  const Shape& image = input->geometry.solved;
  CoilPlan coils(run, input->scan, settings.coils);
  settings.espirit.complete(input->geometry, coils.coils());
  const Index sets = *settings.espirit.sets;
  const RankBytes bytes = [&](Range own, int) {
    const Index maps =
        ceil_div(input->scan.coils, run.ranks_to_plan()) * (sets == 1 ? 1 : sets + 1);
    return maps * element_count(image) * Index{sizeof(Complex)} + coils.bytes(own, image) +
           std::max(Measurements::passing_bytes(input->scan.most_samples()),
                    SliceMaps::bytes(*input, coils.coils(), own, sets, settings.espirit.espirit()));
  };
  Corrections corrections(run, *input, settings.scan, coils.whitening());
  corrections.correct_delays();
  corrections.widen_field(true, [&] { return coils_fit(run, coils.coils(), bytes); });
  plan_coils(run, coils.coils(), nufft::largest_coil_batch, bytes);
  coils.count_host_memory(run, image);
  return {std::move(settings), input, std::move(coils)};
}

void estimate_maps(const Run& run, const MapsPlan& plan, ArraySink& maps) {
  const Run::Scope scope(run);
  const ScanInput& input = *plan.input;
  const Index sets = *plan.settings.espirit.sets;
  Shape shape = plan.shape();
  if (sets == 1 && maps.shape().size() < shape.size()) shape.erase(shape.begin() + 1);
  maps.require(shape, 2);
  const CoilShare share(run, plan.coils);
  Measurements measurements(run, input, share);
  const Range channels = own_coils(run, input.scan.coils);
  const Index voxels = element_count(input.geometry.solved);
  const Array<Complex> own(with_coils(with_sets(input.geometry.solved, sets), channels.size()),
                           run.device());
  const Array<Complex> one_set({sets == 1 ? 0 : channels.size(), voxels}, run.device());
  Box box = whole_box(shape);
  box[box.size() - 4] = channels;
  for (Index slice = 0; slice < shape[0]; ++slice) {
    SliceMaps(input, measurements, plan.settings.espirit.espirit())
        .estimate(run, slice, share.mixing().inverse(), channels, own);
    box[0] = {slice, slice + 1};
    for (Index set = 0; set < sets; ++set) {
      if (sets > 1) box[1] = {set, set + 1};
      for (Index row = 0; row < one_set.extent(0); ++row)
        copy(own.flat().part(Range{0, voxels}.shifted((row * sets + set) * voxels)),
             one_set.part({row, row + 1}));
      maps.add(box, as_floats(sets == 1 ? own : one_set));
      maps.wait();
    }
  }
  synchronize(run.device());
  measurements.unmeasured({0, std::ssize(input.scan.series)}).report(run.log);
}

}  // namespace ff::mri
