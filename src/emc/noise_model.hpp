// All that differs between the Poisson and the Gaussian likelihood.
#pragma once

#include <memory>
#include <optional>

#include "kernels/emc/compress.hpp"
#include "src/emc/data/frame_set.hpp"

namespace ff::emc {

/// beta = min(1, start factor jump^((iteration - 1) div period)).
struct Annealing {
  std::optional<double> start;  ///< by default from the photon count
  double factor = 1;
  double jump = 1;
  Index period = 100;

  /// beta over its start, before the limit.
  [[nodiscard]] double gain(Index iteration) const {
    const Index jumps = (iteration - 1) / period;
    return factor * std::pow(jump, jumps);
  }
};

class NoiseModel;
struct Method;

using MakeNoiseModel = std::unique_ptr<NoiseModel> (*)(const Method&);

std::unique_ptr<NoiseModel> poisson_model(const Method& method);
std::unique_ptr<NoiseModel> gaussian_model(const Method& method);

/// All that steers an iteration.
struct Method {
  MakeNoiseModel noise_model = poisson_model;
  std::optional<double> sigma;  ///< of the Gaussian model
  Annealing beta;
  double alpha = 0;  ///< the share of the old model that stays
  bool scaling = false;
  bool update_scales = true;
  bool scales_known = false;  ///< before the first iteration
  bool match_scales = true;   ///< Gaussian: to the normalised model, before the next iteration
  bool friedel = true;
  bool pooled = false;  ///< Poisson slices count by their evidence, not equally
  bool full_precision = false;
};

/// What holds for all frames of a detector in one iteration.
struct Stage {
  Index iteration;  ///< from 1
  Index good_pixels;
  double mean_total;   ///< of u over the states
  double mean_count;   ///< of this detector's frames
  double common_beta;  ///< the usual one for the mean count of all detectors
  double beta_gain;
};

/// A frame's means over P.
struct Expectation {
  double overlap;  ///< of sum K X + prior / gain
  double total;    ///< of u
};

struct FrameFit {
  double likelihood;
  double scale;  ///< the frame's new one
};

class NoiseModel {
 public:
  virtual ~NoiseModel() = default;

  [[nodiscard]] virtual FrameTerms terms(const Stage& stage, const FrameFacts& frame,
                                         double scale) const = 0;
  [[nodiscard]] virtual FrameFit fit_frame(const Stage& stage, const FrameFacts& frame,
                                           double scale, Expectation expected) const = 0;

  /// Poisson: X = ln W, a state's weight is its prior, and a frame's scale divides its evidence.
  /// Gaussian: X = W, there is no prior, and frames are divided by their new scales.
  bool counts = true;
  Pooling pooling = Pooling::equal;

  /// The rms error of ln P that rounding may cause in the worst frame.
  double tolerance = 0;
};

}  // namespace ff::emc
