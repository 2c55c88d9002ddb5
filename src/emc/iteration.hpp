// Expand, maximize, compress (Loh and Elser, Phys. Rev. E 80, 026705, 2009). Ranks split the
// rotations and the frames (partition.hpp), and each has the model. noise_model.hpp defines the
// symbols.
#pragma once

#include "src/emc/brightness.hpp"
#include "src/emc/noise_model.hpp"
#include "src/emc/partition.hpp"
#include "src/emc/steering.hpp"
#include "src/solve/iteration.hpp"

namespace ff::emc {

/// What the last iteration found for each frame, by its number in the files. A frame that takes no
/// part has the orientation -1, its first scale, and 0 elsewhere.
struct FrameResults {
  std::vector<std::int32_t> orientations;  ///< the number of the most probable hypothesis
  std::vector<double> scales;
  std::vector<double> likelihoods;
  std::vector<double> information;  ///< P's divergence from the prior, in nats
  std::vector<double> best_probabilities;
  std::vector<double> occupancies;  ///< [frame, mode]: P summed over each mode's hypotheses

  /// The Gaussian model is normalised after the scales are found. Multiplied by this, the scales
  /// fit the normalised model.
  double scale_factor = 1;
};

/// The statistics of one iteration.
struct Summary {
  double rms_change = 0;
  double information = 0;  ///< this and the next two are means over frames
  double likelihood = 0;
  double beta = 0;
  double sum_p_log_p = 0;
  Rounding rounding = Rounding::half;  ///< the finest that any detector's products needed
  double sparse_share = 0;             ///< the fraction of frames that this rank added sparsely

  /// The members that result files record, with their names there.
  static constexpr std::array<std::pair<const char*, double Summary::*>, 4> recorded{
      {{"mutual_info", &Summary::information},
       {"likelihood", &Summary::likelihood},
       {"beta", &Summary::beta},
       {"sum_p_log_p", &Summary::sum_p_log_p}}};
};

/// Receives the numbers of a block's frames, this rank's hypotheses, and their probabilities
/// P [frame, hypothesis], whose rows are padded. All ranks call it equally often, some with no
/// frames.
using ProbabilityVisitor = std::function<void(
    const std::vector<Index>&, const std::vector<Hypothesis>&, const View<const float>&)>;

/// It runs on the grid of ranks that holds the frames.
class Emc final : public IterativeMethod {
 public:
  Emc(Device device, const Blocking& blocking, const Sampling& sampling, const FrameSet& frames,
      const Method& method);

  /// Begins a run from a model [mode, x, y, z], and from a scale for each frame or none. The method
  /// must be adaptive if the constructor's was, and only then.
  void start(const Method& method, const std::vector<float>& model,
             const std::vector<double>& scales);

  /// Returns the rms change of the model.
  double step() override;
  void visit(ff::State& state) override;

  /// Finds each frame's orientation and probabilities under the present model, and changes nothing
  /// else. Returns the sum over the frames of ln(the likelihood, summed over the hypotheses); with
  /// `plain`, that is at beta = 1 and without weights for the pixels.
  double assess(bool plain);

  /// Between steps. Throws InputError unless all values are finite, and none is negative.
  void replace_model(const View<const float>& model);

  [[nodiscard]] View<const float> model() const { return model_; }

  /// Collective.
  const FrameResults& results();

  [[nodiscard]] const Summary& summary() const { return summary_; }

  /// Each voxel's weight in the last merge (the Merger's B), before Friedel symmetry is imposed.
  [[nodiscard]] std::vector<float> weights() const;

  ProbabilityVisitor visit_probabilities;
  Steering steering;  ///< of an adaptive method. `start` resets only its gain, and `visit` leaves
                      ///< it out.

 private:
  /// A detector's frames, while the model is expanded for them.
  struct Expanded {
    const DeviceFrames& frames;
    Stage stage;
    std::vector<FrameMoments> moments;
  };

  [[nodiscard]] Expanded expand(std::size_t group, bool plain);
  [[nodiscard]] Envelope envelope() const {
    return {envelope_.data(), static_cast<int>(envelope_.size())};
  }
  [[nodiscard]] double basis_of(const Expanded& expanded, Index frame) const;
  [[nodiscard]] std::vector<FrameTerms> terms_of(const Expanded& expanded, Range block) const;
  [[nodiscard]] FrameFit fit_of(const Expanded& expanded, Index frame, const FrameTerms& terms,
                                const Softmax& found) const;
  [[nodiscard]] float probability_cut() const;
  [[nodiscard]] Rounding rounding_for(const Expanded& expanded) const;
  void maximize(const Expanded& expanded);
  void maximize_block(const Expanded& expanded, Range block);
  void record(Index frame, const BlockSums& sums, Index place);

  void update_model();
  /// Divides the frames' scales by their mean, and returns that mean.
  double normalize_scales();
  void multiply_scales(double factor);

  RankGrid ranks_;
  Blocking blocking_;
  Index hypothesis_count_;
  Index total_frames_;
  Index used_frames_;
  double mean_count_;
  std::vector<DeviceFrames> groups_;
  std::vector<Brightness> brightness_;  ///< of each group, if the method is adaptive
  Array<float> envelope_;
  Products products_;
  Array<float> model_;
  Array<float> next_;
  Merger merger_;
  Array<float> pixel_weights_;

  Method method_;
  std::unique_ptr<NoiseModel> noise_;
  Index iteration_ = 0;
  double least_beta_ = 1;  ///< of any frame in this iteration
  FrameResults results_;
  bool has_all_results_ = true;  ///< otherwise those of other ranks' frames are out of date
  Summary summary_;
  std::vector<float> weights_;  ///< kept from a `visit` until the next step
};

}  // namespace ff::emc
