#include "jobs/report/hologram_view.hpp"

#include "jobs/holo/stored_hologram.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/core/length.hpp"

namespace ff::jobs {

HologramView::HologramView(const Run& run, const Path& result) {
  Run alone(run.executor);
  alone.memory_limit = run.memory_limit;
  const holo::Hologram hologram = open_hologram(result);
  // About 10 s of FFTs, on two cores or on a GPU.
  const Index most_values = Index{1} << (run.device() == Device::cpu ? 26 : 32);
  const Index most_depths = most_values / element_count(hologram.stored().shape());
  if (most_depths == 0) return;
  try {
    holo::ViewSettings settings;
    for (const double depth : hologram.depths) settings.depths.push_back(length_text(depth));
    holo::ViewPlan plan = holo::plan_view(alone, hologram, settings);
    if (const auto& shots = plan.viewing.shots; std::ssize(shots) > most_depths) {
      settings.depths = {length_text(shots[shots.size() / 2].depth)};
      plan = holo::plan_view(alone, hologram, settings);
    }
    light_ = Array<float>(plan.shape(), Device::cpu);
    MemorySink sink(light_);
    holo::view(alone, plan, sink);
    const holo::Optics& optics = hologram.optics;
    const holo::Blocks blocks = plan.viewing.blocks(optics);
    pictured_ = {memory_source("the focal stack", View<float>(light_)),
                 "What the hologram displays",
                 {"plane", "channel", "y", "x"},
                 Tone::light,
                 "linear light",
                 {0, 0, optics.pitch_y * blocks.down, optics.pitch_x * blocks.across},
                 "m"};
    for (const auto& shot : plan.viewing.shots)
      pictured_->meanings[0].push_back(length_text(shot.depth));
  } catch (const OutOfMemory&) {
    pictured_.reset();
  }
}

}  // namespace ff::jobs
