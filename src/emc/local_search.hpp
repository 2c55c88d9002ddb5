// Each frame meets only the hypotheses around its likely ones. That is so small a part of all that
// sums over a frame's photons are faster than matrix products. Ranks divide only the frames.
#pragma once

#include "kernels/emc/patches.hpp"
#include "src/emc/data/rotation_patches.hpp"
#include "src/emc/frame_pass.hpp"

namespace ff::emc {

struct LocalSizes {
  /// For at most that many frames and pixels of any detector, and if it can within `room` bytes.
  LocalSizes(Device device, ModelGrid grid, const Sampling& sampling, Index frames, Index good,
             Index all_pixels, Index room);

  [[nodiscard]] Index bytes() const;
  [[nodiscard]] Index slice_values() const;
  [[nodiscard]] Index merged_at_once() const;

  Index patches;
  Index modes;
  Index voxels;  ///< of all modes
  Index good_pixels;
  Index pixels;
  Index block;  ///< frames whose probabilities are held at once
  Index tasks;  ///< and their patches
  Index expanded_at_once;
};

class LocalSearch final : public Search {
 public:
  /// A frame searches within 2 x 0.9 / n radians, for the num_div n of the `coarse` sampling.
  LocalSearch(Device device, const Sampling& fine, const Sampling& coarse, const LocalSizes& sizes);

  /// The pass's results must list each frame's likely hypotheses, which it then replaces.
  void run(FramePass& pass) override;

  /// Whose hypotheses those lists number: the coarse sampling, or after a pass the fine one.
  const Sampling* listed;

 private:
  /// On the host, as PatchWork and ScoreRows have them.
  struct Tasks {
    std::vector<int> starts{0};
    std::vector<int, UnsetAllocator<int>> of_frames;
    std::vector<int> patches;
    std::vector<int> firsts{0};
    std::vector<PatchTask, UnsetAllocator<PatchTask>> in_turn;
  };

  [[nodiscard]] Tasks tasks_for(std::span<const std::vector<int>> patches_of_frames) const;
  void measure(FramePass& pass) const;
  [[nodiscard]] double mean_total(const FramePass& pass) const;
  [[nodiscard]] PatchWork work_on(const FramePass& pass, Range block, const Tasks& tasks) const;
  void run_block(FramePass& pass, Range block, const Tasks& tasks);
  std::vector<double> merge(const FramePass& pass, const PatchUpdate& update, Index turns) const;

  Device device_;
  LocalSizes sizes_;
  RotationPatches patches_;
  Sampling sample_;  ///< a few rotations, for the mean of u
  Normalizer normalizer_;

  Array<Hypothesis> hypotheses_;
  Array<Hypothesis> sample_hypotheses_;
  Array<double> sample_totals_;
  Array<RotationMatrix> symmetry_;
  Array<HypothesisTerms> hypothesis_terms_;
  Array<float> gains_;
  Array<Evidence> evidence_;
  Array<int> turns_;
  Array<int> first_tasks_;

  Array<VoxelPair> pairs_;
  Array<float> slices_;  ///< of some patches, and later the sums N of some hypotheses
  Array<double> totals_;
  Array<int> chosen_;
  Array<Hypothesis> chosen_hypotheses_;
  Array<Evidence> chosen_evidence_;
  Array<float> chosen_gains_;

  Array<Moments> no_moments_;
  Array<FrameMoments> frame_moments_;
  Array<Mixture> mixtures_;
  Array<float> factors_;
  Array<double> signal_photons_;
  Array<int> row_starts_;
  Array<int> row_patches_;
  Array<PatchTask> tasks_;
  Array<float> scores_;
};

}  // namespace ff::emc
