#include "jobs/bench/emc/experiment.hpp"

namespace ff::jobs {
namespace {

emc::Detector ring_detector(const EmcWorkload& work) {
  constexpr double distance = 300 / 0.512;
  const double middle = static_cast<double>(work.side - 1) / 2;
  emc::Detector detector =
      emc::detector_of({{work.side, work.side}, {middle, middle}, false, distance, distance});
  for (Index pixel = 0; pixel < work.side * work.side; ++pixel) {
    const auto [x, y] = std::div(pixel, work.side);
    const double radius =
        std::hypot(static_cast<double>(x) - middle, static_cast<double>(y) - middle);
    detector.pixels[pixel].mask =
        radius >= work.inner && radius <= work.outer ? emc::Mask::good : emc::Mask::ignored;
  }
  if (work.gaussian) detector.simplify();
  return detector;
}

}  // namespace

EmcWorkload shrunk(EmcWorkload work, const BenchSettings& settings) {
  const Index side = std::max<Index>(settings.side(work.side), 12);
  const auto cut = static_cast<double>(work.side - side);
  work.inner *= static_cast<double>(side) / static_cast<double>(work.side);
  work.outer -= cut / 2;
  work.size -= (work.side - side) / 2 * 2;
  work.side = side;
  work.divisions = ceil_div(work.divisions, settings.shrink);
  work.frames = settings.frames.value_or(ceil_div(work.frames, settings.shrink));
  return work;
}

Experiment::Experiment(const EmcWorkload& work, Device device, double background)
    : detector(ring_detector(work)),
      grid(emc::grid_of(work.size, false, work.gaussian)),
      truth{"the particle", 1, grid,
            intensity_of(emc::Particle::cluster, grid, static_cast<double>(work.divisions),
                         work.outer)} {
  truth.grid.nearest = false;
  scale_to_count(truth, detector, work.count);
  if (background > 0) detector.background = stray_light(detector, background);
  expose_frames(device, truth, detector,
                emc::draw_shots(std::min<Index>(work.frames, 20000), 1, 8, 2),
                {!work.gaussian, 0.2F, 2}, [&](const View<const float>& block, Index first) {
                  emc::visit_dense(block, first, std::bind_front(&emc::FrameBatch::add, &frames));
                });
}

emc::Plan plan_emc(const Context& context, const EmcWorkload& work, Experiment& experiment,
                   emc::Settings settings) {
  const auto simulate = [&](Range frames, const emc::FrameVisitor& visit) {
    for (Index frame = frames.begin; frame < frames.end; ++frame)
      visit(frame, experiment.frames.frame(frame % experiment.frames.size()));
  };
  settings.size = work.size;
  if (settings.num_div.empty()) settings.num_div = {work.divisions};
  settings.need_scaling = true;
  settings.as_dragonfly = true;
  if (work.gaussian) {
    settings.model = "gaussian";
    settings.sigma = 1;
  }
  Run run = planning_run(context);
  run.placements = context.placements;  // its blocks grow to fill what memory there is
  return emc::plan(
      run,
      {{{"the workload", work.frames, work.side * work.side, simulate}}, {experiment.detector}},
      settings);
}

}  // namespace ff::jobs
