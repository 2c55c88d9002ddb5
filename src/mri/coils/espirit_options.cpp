#include "src/mri/coils/espirit_options.hpp"

#include "src/mri/coils/calibration.hpp"

namespace ff::mri {

void EspiritOptions::declare(Options& options) {
  options.heading("Coils");
  options
      .add("espirit-region", region,
           "Points of k-space along each axis, for calibration (default: 24)")
      .within(4, 64);
  options.add("espirit-kernel", kernel, "The same, of a patch (default: 6)").within(2, 12);
  options
      .add("espirit-threshold", threshold,
           "On squared singular values, over the largest (default: 1e-3)")
      .within(1e-6, 0.5);
  options.add("espirit-crop", crop, "Maps are 0 where their eigenvalue is lower (default: 0.8)")
      .within(0, 1);
}

void EspiritOptions::refuse_beside_maps() const {
  refuse_idle({{"espirit-region", region.has_value()},
               {"espirit-kernel", kernel.has_value()},
               {"espirit-threshold", threshold.has_value()},
               {"espirit-crop", crop.has_value()}},
              "with --maps", "drop --maps");
}

void EspiritOptions::complete(const Shape& image, Index coils) {
  const EspiritSettings defaults;
  region = region.value_or(defaults.region);
  kernel = kernel.value_or(defaults.kernel);
  threshold = threshold.value_or(defaults.threshold);
  crop = crop.value_or(defaults.crop);
  if (*kernel >= *region) {
    throw InputError(
        fmt::format("--espirit-kernel is {}, and --espirit-region only {}.\nThe region should be "
                    "three times the kernel or more.",
                    *kernel, *region));
  }
  constexpr Index largest_order = 16384;
  const Index order = espirit_order(image, coils, espirit());
  if (order > largest_order) {
    throw InputError(
        fmt::format("ESPIRiT on {} coils needs a matrix of {} rows, over the limit of {}.\nUse "
                    "--virtual-coils {} or fewer, or a smaller --espirit-kernel.",
                    coils, order, largest_order, largest_order / (order / coils)));
  }
}

Index EspiritOptions::bytes(const ScanInput& input, const CoilPlan& share, Range coils) const {
  const Shape& image = input.geometry.solved;
  return std::max(
      Calibration(image, *region, coils, share.coils()).bytes(input.scan.most_samples()),
      espirit_bytes(image, share.coils(), espirit()));
}

void EspiritOptions::estimate(const Run& run, const ScanInput& input, CoilShare& share, Range slice,
                              const CoilMatrix& outputs, Range rows,
                              const View<Complex>& maps) const {
  const Device device = run.device();
  const Scan& scan = input.scan;
  if (scan.coils == 1) {  // one channel's map is 1; whitening leaves it so, apart from its gain
    copy(view_of(std::vector<Complex>(maps.size(), 1)), maps);
    return;
  }
  const Calibration blank(input.geometry.solved, *region, share.own(), share.coils());
  const auto trajectory_of = [&](Index series) {
    return input.geometry.trajectory(scan, scan.series[series]);
  };
  std::vector<Array<Complex>> centres;
  for (const Range pool : blank.pools(slice, trajectory_of)) {
    Calibration calibration = blank;
    for (Index series = pool.begin; series < pool.end; ++series)
      calibration.add(trajectory_of(series), share.samples(series));
    if (!calibration.empty()) centres.push_back(calibration.k_space(device, run.ranks));
  }
  if (centres.empty()) {
    throw InputError(
        fmt::format("slice {} of {} has no samples near the centre of k-space to find coil maps "
                    "from.\nSupply --maps.",
                    scan.series[slice.begin].labels.slice, scan.name));
  }
  std::optional<Progress> progress;  // starts after the calibration, whose length it cannot foresee
  const CoilMatrix& to_channels = share.mixing().inverse();
  mri::espirit(centres, espirit(), to_channels.on(device, {0, to_channels.rows}),
               outputs.on(device, rows), maps, [&](double done) {
                 (progress ? *progress : progress.emplace(run.log, "coil maps")).update(done);
               });
}

}  // namespace ff::mri
