// All that a reconstruction takes, checked against each other.
#pragma once

#include "src/core/arrays/dataset_reader.hpp"
#include "src/emc/data/sampling.hpp"
#include "src/emc/data/volumes.hpp"
#include "src/emc/settings.hpp"

namespace ff::emc {

/// An experiment, as the caller has it.
struct Data {
  std::vector<Photons> photons;     ///< frames are numbered through all of them
  std::vector<Detector> detectors;  ///< one for all of those, or one for each
  std::optional<Volumes> start{};   ///< the first model; by default noise
};

/// Gives the detectors the settings' backgrounds. Returns whether any then has one.
bool take_backgrounds(Data& data, const Settings& settings);

/// Makes the run go on from an earlier result: its model and scales, unless others are given, and
/// its rotations as the coarse ones. Call it once the settings are read.
void refine_from(const DatasetReader& earlier, Data& data, Settings& settings);

struct Input {
  /// Chooses the grid of ranks, and reads this rank's frames. The settings must be complete, but
  /// for the model's size, which is stored there if it is chosen here. Collective.
  Input(const Run& run, Data data, Settings& settings);

  /// Collective.
  [[nodiscard]] Workload workload(const Run& run, const Settings& settings) const;

  /// The start model, or noise. The two halves of a selection start from different noise, as does
  /// each `number`.
  [[nodiscard]] std::vector<float> first_model(const Settings& settings, Index number = 0) const;

  /// That in which every frame meets every hypothesis.
  [[nodiscard]] const Sampling& first_sampling() const { return coarse ? *coarse : sampling; }
  [[nodiscard]] const Sampling* fine_sampling() const { return coarse ? &sampling : nullptr; }

  Sampling sampling;
  std::optional<Sampling> coarse;  ///< if the run refines
  ModelGrid grid{};
  double voxel_size = 0;  ///< in 1/angstrom; 0 where unknown
  FrameSet frames;
  std::vector<double> scales;  ///< each frame's first scale; empty if none are given
  std::vector<float> start;    ///< the start model on `grid`; empty if none is given

 private:
  double mean_value_ = 0;  ///< of a good pixel
};

}  // namespace ff::emc
