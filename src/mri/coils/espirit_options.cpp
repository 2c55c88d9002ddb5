#include "src/mri/coils/espirit_options.hpp"

#include <fmt/format.h>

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
  options
      .add("espirit-sets", sets,
           "Sets of maps, for a body that folds (default: 2 for a Cartesian scan, else 1)")
      .within(1, nufft::most_map_sets)
      .released_as("1");
}

void EspiritOptions::refuse_beside_maps() const {
  refuse_idle({{"espirit-region", region.has_value()},
               {"espirit-kernel", kernel.has_value()},
               {"espirit-threshold", threshold.has_value()},
               {"espirit-crop", crop.has_value()},
               {"espirit-sets", sets.has_value()}},
              "with --maps", "drop --maps");
}

void EspiritOptions::complete(const ImageGeometry& geometry, Index coils) {
  const EspiritSettings defaults;
  region = region.value_or(defaults.region);
  kernel = kernel.value_or(defaults.kernel);
  threshold = threshold.value_or(defaults.threshold);
  crop = crop.value_or(defaults.crop);
  sets = sets.value_or(geometry.lattice && coils > 1 ? 2 : 1);
  if (*sets > coils)
    throw InputError(fmt::format(
        "--espirit-sets is {}, but there are only {} coil(s).\nAsk for fewer.", *sets, coils));
  if (*kernel >= *region) {
    throw InputError(
        fmt::format("--espirit-kernel is {}, and --espirit-region only {}.\nThe region should be "
                    "three times the kernel or more.",
                    *kernel, *region));
  }
  constexpr Index largest_order = 16384;
  const Index order = espirit_order(geometry.solved, coils, espirit());
  if (order > largest_order) {
    throw InputError(
        fmt::format("ESPIRiT on {} coils needs a matrix of {} rows, over the limit of {}.\nUse "
                    "--virtual-coils {} or fewer, or a smaller --espirit-kernel.",
                    coils, order, largest_order, largest_order / (order / leading_coils(coils))));
  }
}

}  // namespace ff::mri
