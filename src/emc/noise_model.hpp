// All that differs between the Poisson and the Gaussian likelihood. The symbols of EMC are:
//   K  a frame's value in a pixel
//   W  a hypothesis' slice: its mode, rotated and read at the detector's pixels
//   X  ln W (Poisson) or W (Gaussian)
//   u  the sum over the good pixels of W (Poisson) or of W^2 (Gaussian)
//   P  a frame's probability of each hypothesis, proportional to exp(beta s)
// The score s = gain sum(K X) + prior - load u is the log-likelihood plus the log prior, up to a
// constant for each frame. The noise model gives each frame's gain, load and beta. A frame's
// *scale* is its relative fluence, and a hypothesis' *evidence* is its P summed over the frames
// (for Poisson, each times its scale).
//
// With *free scales*, a frame takes its best scale in each hypothesis, sum(g K) / u. The pixels
// then have weights g in X and u, and X is ln W for real values too.
//
// With a *background* b, X is the logarithm of the frame's mean values a W + s b
// (kernels/emc/background.hpp). a is its load; or with free scales, W is divided by u, and a is its
// sum(g K) less that of the background.
#pragma once

#include <memory>
#include <optional>

#include "kernels/emc/compress.hpp"
#include "src/emc/data/frame_set.hpp"

namespace ff::emc {

/// Deterministic annealing: beta = min(1, start x factor x jump^floor((iteration - 1) / period)).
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
  bool adaptive = false;  ///< free scales, with a Steering in place of beta or sigma
  double alpha = 0;       ///< the fraction of the old model that is kept in each update
  bool scaling = false;   ///< whether each frame has a scale of its own
  bool update_scales = true;
  bool scales_known = false;  ///< whether scales are given for the first iteration
  bool match_scales = true;   ///< Gaussian: rescale the scales to follow the model's normalisation
  bool friedel = true;
  bool pooled = false;  ///< Poisson slices count by their evidence, not equally
  bool full_precision = false;
  std::optional<Index> refines_after;  ///< that many iterations at the coarse sampling
};

/// What holds for all frames of a detector in one iteration.
struct Stage {
  Index iteration;  ///< from 1
  Index good_pixels;
  double mean_total;   ///< the weighted mean over the hypotheses of u, or with free scales of ln u
  double mean_count;   ///< the mean photon count of this detector's frames, less any background
  double common_beta;  ///< usual_beta for the mean count of all detectors' frames
  double beta_gain;    ///< Annealing::gain for this iteration, or the Steering's
  bool adaptive;
  bool has_background;
  // Sums over the good pixels.
  double plain_background = 0;    ///< of b
  double background = 0;          ///< of g b
  double squared_background = 0;  ///< of g^2 b

  /// Throws InputError if the slices are all 0.
  void set_mean_total(double total);
};

/// A frame's expectation values under P.
struct Expectation {
  double overlap;  ///< of sum(K X) + prior / gain
  double total;    ///< of u, or with free scales of ln u
  double signal;   ///< with a background and no free scales: of sum(K S), the particle's photons
};

[[noreturn]] void refuse_iteration(Index iteration, const std::string& finding);

struct FrameFit {
  double likelihood;
  double scale;  ///< the frame's new one
};

class NoiseModel {
 public:
  virtual ~NoiseModel() = default;

  /// A frame's coefficients in the score, at its present scale. With free scales, both calls take
  /// sum(g K) in place of that.
  [[nodiscard]] virtual FrameTerms terms(const Stage& stage, const FrameFacts& frame,
                                         double scale) const = 0;
  /// A frame's expected log-likelihood, and the scale that fits it best.
  [[nodiscard]] virtual FrameFit fit_frame(const Stage& stage, const FrameFacts& frame,
                                           double scale, Expectation expected) const = 0;

  /// True for Poisson: a hypothesis' prior is the logarithm of its weight, and the scales enter its
  /// evidence. False for Gaussian: there is no prior, and frames are divided by their new scales.
  bool counts = true;
  Pooling pooling = Pooling::equal;

  /// The rms error of ln P that rounding may cause in the worst frame.
  double tolerance = 0;
};

}  // namespace ff::emc
