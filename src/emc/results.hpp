// What an iteration finds, beside the model.
#pragma once

#include <functional>
#include <span>

#include "kernels/core/rounded_matrix.hpp"
#include "src/emc/data/sampling.hpp"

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

  const Sampling* sampling = nullptr;  ///< whose hypotheses the orientations number

  /// [frame, most_likely], in a run that refines: the hypotheses around which it searches next.
  std::vector<std::int32_t> likely{};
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

struct Probability {
  std::int32_t frame;
  std::int32_t hypothesis;
  float value;
};

/// Receives the P over least_likely that this rank has for a few frames. It is collective, and
/// returns whether any rank said that `more` may follow.
using ProbabilityVisitor = std::function<bool(std::span<const Probability>, bool more)>;

}  // namespace ff::emc
