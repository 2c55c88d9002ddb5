#include "src/tomo/calibrate/axis_alone.hpp"

#include "src/core/memory_plan.hpp"
#include "src/tomo/calibrate/calibration.hpp"

namespace ff::tomo {

void AxisSettings::declare(Options& options) {
  VolumeSettings::declare(options, "searched for");
  declare_calibration(options);
}

std::shared_ptr<const ScanInput> open_for_axis(const Run& run, const Scan& scan,
                                               AxisSettings& settings) {
  if (settings.geometry.vectors || settings.geometry.center)
    throw InputError(
        "--center and --vectors give the centre that this command is to find.\nDrop them.");
  auto input = open_input(run, scan, settings, true);
  const Range rows{0, input->shape()[1]};
  RankPlan one_view{"a few views, " + describe_range("rows", rows),
                    ProjectionReader::bytes(input->scan(), {}, rows, 1)};
  check_memory(run, for_each_rank([&](int, int) { return one_view; }));
  return input;
}

GeometrySettings find_axis(const Run& run, const ScanInput& input, AxisSettings& settings) {
  const GeometrySettings& placing = settings.geometry;
  Calibration calibration(run, input, settings);
  calibration.settle_direction_and_roll();
  const std::optional<double> center = calibration.found_center();
  calibration.name_defects(false);
  if (!center) {
    throw InputError(
        fmt::format("{} does not show its centre: the views are blank, or span less "
                    "than {} degrees.\nCheck the angles and --input.",
                    input.scan().name,
                    placing.beam.level()        ? 90
                    : placing.beam.laminography ? 350
                                                : 180));
  }
  GeometrySettings found = placing;
  found.center = center;
  return found;
}

}  // namespace ff::tomo
