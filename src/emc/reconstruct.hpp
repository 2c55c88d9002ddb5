// EMC: from frames of unknown orientations to intensities [mode, x, y, z].
//
//   const emc::Plan plan = emc::plan(run, {{emc::dense_photons(frames)}, {detector}}, settings);
//   MemorySink sink(intensities);  // of plan.shape()
//   const emc::Result result = emc::reconstruct(run, plan, sink);
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/emc/input.hpp"
#include "src/emc/iteration.hpp"

namespace ff::emc {

struct Plan {
  Settings settings;  ///< with every default, and all that was inferred from the data
  std::shared_ptr<const Input> input;
  Blocking blocking;

  [[nodiscard]] Shape shape() const;

  /// The method, on this rank's share. Its `start` begins a run. Collective.
  [[nodiscard]] std::unique_ptr<Emc> make_method(const Run& run) const;
};

/// Samples the rotations, divides them and the frames among the ranks, and reads the frames.
/// Throws InputError where the data and the settings do not go together, or cannot fit. Collective.
Plan plan(const Run& run, Data data, Settings settings);

/// For a caller that follows the iterations. All ranks call these together.
struct Observer {
  /// Called before the first iteration that this run takes. The history and summaries are those of
  /// an earlier run, if it resumes one.
  std::function<void(Emc&, const History&, const std::vector<Summary>&)> before_steps{};
  std::function<void(Emc&, const History&)> after_step{};
};

struct Result {
  std::vector<float> weights;  ///< of each voxel of the intensities, in the last merge
  FrameResults frames;
  History history;  ///< its residuals are the rms changes
  std::vector<Summary> summaries;

  /// While this lives, checkpoints hold the run's last state, from which more iterations go on.
  std::shared_ptr<void> state;
};

/// Rank 0 adds the intensities. Collective.
Result reconstruct(const Run& run, const Plan& plan, ArraySink& intensities,
                   const Observer& observer = {});

/// One member of every summary, as a list.
std::vector<double> column_of(const std::vector<Summary>& summaries, double Summary::* member);

}  // namespace ff::emc
