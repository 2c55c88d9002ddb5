// The simulated frames of EMC's workloads.
#pragma once

#include "jobs/bench/bench.hpp"
#include "src/emc/reconstruct.hpp"
#include "src/emc/simulation.hpp"

namespace ff::jobs {

struct EmcWorkload {
  Index side;
  double inner;  ///< this and the next bound the good pixels' radius
  double outer;
  Index size;
  Index divisions;
  Index frames;
  double count;  ///< a frame's sum
  bool gaussian;
};

constexpr EmcWorkload workload_e1{150, 10, 74.5, 153, 6, 20000, 1000, false};

EmcWorkload shrunk(EmcWorkload work, const BenchSettings& settings);

/// Up to 20,000 frames are simulated, and any more repeat those.
struct Experiment {
  /// With that many photons of background in a frame.
  Experiment(const EmcWorkload& work, Device device, double background = 0);

  emc::Detector detector;
  emc::ModelGrid grid;
  emc::Volumes truth;
  emc::FrameBatch frames;
};

/// The workload fills in what the settings leave open, as a config would.
emc::Plan plan_emc(const Context& context, const EmcWorkload& work, Experiment& experiment,
                   emc::Settings settings = {});

}  // namespace ff::jobs
