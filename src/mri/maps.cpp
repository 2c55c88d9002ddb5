#include "src/mri/maps.hpp"

#include "kernels/core/device.hpp"

namespace ff::mri {

void MapsSettings::declare(Options& options) {
  scan.declare(options);
  espirit.declare(options);
  coils.declare(options);
}

Shape MapsPlan::shape() const {
  const Shape& image = input->geometry.solved;
  return {std::ssize(input->scan.slices()), input->scan.coils, image[0], image[1], image[2]};
}

MapsPlan plan_maps(const Run& run, Scan scan, MapsSettings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  const auto input = std::make_shared<const ScanInput>(run.log, std::move(scan), settings.scan);
  const Shape& image = input->geometry.solved;
  CoilPlan coils(run, input->scan, settings.coils);
  settings.espirit.complete(image, coils.coils());
  const Index map_bytes =
      ceil_div(input->scan.coils, run.ranks.size()) * element_count(image) * Index{sizeof(Complex)};
  plan_coils(run, coils.coils(), nufft::largest_coil_batch, [&](Range own, int) {
    return map_bytes + coils.bytes(own, image) + settings.espirit.bytes(*input, coils, own);
  });
  coils.count_host_memory(run, image);
  return {std::move(settings), input, std::move(coils)};
}

void estimate_maps(const Run& run, const MapsPlan& plan, ArraySink& maps) {
  const Run::Scope scope(run);
  maps.require(plan.shape(), 2);
  CoilShare share(run, plan.coils);
  Box box = whole_box(plan.shape());
  box[0] = {0, 1};
  box[1] = own_coils(run, box[1].size());
  const Array<Complex> own(shape_of({box.begin() + 1, box.end()}), run.device());
  for (const Range slice : plan.input->scan.slices()) {
    plan.settings.espirit.estimate(run, *plan.input, share, slice, share.mixing().inverse(), box[1],
                                   own);
    maps.add(box, as_floats(own));
    maps.wait();
    box[0] = box[0].shifted(1);
  }
  synchronize(run.device());
}

}  // namespace ff::mri
