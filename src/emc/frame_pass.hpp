// One detector's frames against the present model. A Search finds their probabilities. The pass
// tells it each frame's terms, and records what it finds.
#pragma once

#include <span>

#include "src/emc/device_frames.hpp"
#include "src/emc/noise_model.hpp"
#include "src/emc/normalizer.hpp"
#include "src/emc/results.hpp"

namespace ff::emc {

/// The places of some frames among this rank's frames of a detector.
using FrameList = std::span<const int>;

struct FramePass {
  const DeviceFrames& frames;
  const Method& method;
  const NoiseModel& noise;
  Communicator shares;  ///< of the frames
  Slicer slicer;
  SliceForm form;
  double bound;  ///< of X's magnitude
  Stage stage;   ///< the search sets its mean_total
  FrameResults& results;

  const Merger* merger = nullptr;  ///< null where the model and the scales stay as they are
  bool records = true;             ///< the orientations and their probabilities
  bool lists_likely = false;
  ProbabilityVisitor visit_probabilities{};

  std::vector<FrameMoments> moments{};

  // These are sums over the frames that were taken.
  Summary sums{};
  double log_evidence = 0;  ///< of ln(the likelihood, summed over the hypotheses)
  double least_beta = 1;

  [[nodiscard]] bool has_background() const { return frames.background.given(); }

  /// Whether the new scales need each frame's sum of P K S.
  [[nodiscard]] bool counts_signal() const {
    return has_background() && merger != nullptr && !method.adaptive && method.scaling &&
           method.update_scales;
  }

  /// Call it first, with each frame's moments. Collective over the shares.
  void begin(std::vector<FrameMoments> all);

  [[nodiscard]] FrameTerms terms(Index frame) const;
  [[nodiscard]] std::vector<FrameTerms> terms_of(FrameList some) const;
  [[nodiscard]] Mixture mixture(Index frame) const;

  /// By which the frames are multiplied as they are merged. Empty where all are 1.
  [[nodiscard]] std::vector<float> factors_of(FrameList some, const BlockSums& found) const;

  /// `signal_photons` is needed only if it counts_signal.
  void take(FrameList some, const BlockSums& found, std::span<const double> signal_photons);

  /// From Normalizer::likely.
  void take_likely(FrameList some, const std::vector<int>& likely) const;

  /// Gives P to the visitor, a few frames at a time. `rows` is on the host but for its values.
  void show(FrameList some, ScoreRows rows) const;

  /// Call it after the last block. Collective over all ranks.
  void finish_showing() const;

 private:
  void estimate_signals();
  [[nodiscard]] double basis_of(Index frame) const;
  [[nodiscard]] FrameFit fit_of(Index frame, const Softmax& found, double signal_photons) const;
  void record(Index number, const BlockSums& found, Index place) const;
};

class Search {
 public:
  virtual ~Search() = default;

  /// Finds each frame's probabilities, and merges the frames if the pass has a merger. Collective.
  virtual void run(FramePass& pass) = 0;
};

}  // namespace ff::emc
