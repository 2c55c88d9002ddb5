#include "jobs/bench/tomo/scans.hpp"

namespace ff::jobs {

tomo::Plan TomoWorkload::plan(const Run& run, const BenchSettings& settings,
                              const std::string& method) const {
  tomo::Settings job;
  job.scan.quantity = tomo::Quantity::attenuation;
  job.scan.angles.range = {0, degrees};
  job.geometry.beam = beam;
  job.geometry.tilt = tilt;
  job.geometry.center = tomo::middle_of(projections[2]);
  job.geometry.pixel = job.geometry.voxel = {1};
  job.geometry.direction = 1;
  job.shape = volume;
  if (settings.full_precision) job.compute.precision = tomo::Precision::full;
  job.method.name = method;
  return tomo::plan(run, tomo::scan_of(blank_array(projections)), job);
}

TomoWorkload full_turn(const BenchSettings& settings, Index views, const tomo::BeamSettings& beam,
                       Index scale) {
  const Index side = settings.side(512 * scale);
  const Index pixels = settings.side(768 * scale);
  return {{settings.side(views * scale), pixels, pixels},
          {settings.slices.value_or(side), side, side},
          360,
          beam};
}

TomoWorkload cone_scan(const BenchSettings& settings, Index scale) {
  const double size = static_cast<double>(scale) / static_cast<double>(settings.shrink);
  return full_turn(settings, 720, {tomo::BeamShape::cone, 1450 * size, 725 * size, {}}, scale);
}

}  // namespace ff::jobs
