#include "src/emc/noise_model.hpp"

#include <fmt/format.h>

namespace ff::emc {
namespace {

/// The score is ln w + sum(K ln W) - a u, with w the hypothesis' weight. a is the frame's scale if
/// that fits the model's units yet, and otherwise that times `rescale`.
class PoissonModel final : public NoiseModel {
 public:
  explicit PoissonModel(const Method& method) : method_(method) {
    pooling = method.pooled ? Pooling::evidence : Pooling::equal;
    tolerance = 0.05;
  }

  [[nodiscard]] FrameTerms terms(const Stage& stage, const FrameFacts& frame,
                                 double scale) const override {
    const double beta =
        stage.beta_gain *
        method_.beta.start.value_or(method_.scaling ? frame.usual_beta : stage.common_beta);
    return {1, load(stage, scale), beta < 1 ? static_cast<float>(beta) : 1,
            static_cast<float>(scale)};
  }

  [[nodiscard]] FrameFit fit_frame(const Stage& stage, const FrameFacts& frame, double scale,
                                   Expectation expected) const override {
    // Dragonfly gives 0.001 to a frame that the background alone explains.
    const double photons =
        stage.has_background ? std::max(expected.signal, 1e-3 * stage.mean_count) : frame.count;
    return {expected.overlap - load(stage, scale) * expected.total -
                frame.background_scale * stage.background - frame.log_factorials,
            photons / (rescale(stage) * expected.total)};
  }

 private:
  /// The factor from the model's units to photons.
  static double rescale(const Stage& stage) { return stage.mean_count / stage.mean_total; }

  [[nodiscard]] float load(const Stage& stage, double scale) const {
    const bool own = method_.scaling && (stage.iteration > 1 || method_.scales_known);
    return static_cast<float>(own ? scale : scale * rescale(stage));
  }

  Method method_;
};

/// The log-likelihood is -sum (W - K / scale)^2 / (2 sigma^2 n), over the n good pixels.
class GaussianModel final : public NoiseModel {
 public:
  explicit GaussianModel(double sigma) : sigma_(sigma) {
    counts = false;
    pooling = Pooling::weighted_evidence;
    tolerance = 2e-3;
  }

  [[nodiscard]] FrameTerms terms(const Stage& stage, const FrameFacts&,
                                 double scale) const override {
    return {static_cast<float>(2 * load(stage) / scale), static_cast<float>(load(stage)), 1, 1};
  }

  [[nodiscard]] FrameFit fit_frame(const Stage& stage, const FrameFacts& frame, double scale,
                                   Expectation expected) const override {
    return {
        -load(stage) * (expected.total - (2 * expected.overlap - frame.squares / scale) / scale),
        frame.squares / expected.overlap};
  }

 private:
  [[nodiscard]] double load(const Stage& stage) const {
    return 1 / (2 * sigma_ * sigma_ * static_cast<double>(stage.good_pixels));
  }

  double sigma_;
};

/// The score is ln w + sum(g K ln(W / u)), for K in photons. Real values have no known unit, so
/// they count as very bright frames, and only the Steering limits their beta. The score is linear
/// in K, so noise that makes values negative does not bias it.
class FreeScaleModel final : public NoiseModel {
 public:
  FreeScaleModel(const Method& method, bool photons) : photons_(photons) {
    pooling = method.pooled ? Pooling::evidence : Pooling::equal;
    tolerance = 0.05;
  }

  [[nodiscard]] FrameTerms terms(const Stage& stage, const FrameFacts& frame,
                                 double total) const override {
    const double gain = photons_per_unit(stage);
    const double beta = photons_ ? frame.usual_beta : usual_beta(gain * std::abs(frame.count));
    const double count = std::max(total, 0.0);
    return {static_cast<float>(gain), stage.has_background ? 0 : static_cast<float>(gain * count),
            static_cast<float>(std::min(stage.beta_gain * beta, 1.0)), static_cast<float>(count)};
  }

  [[nodiscard]] FrameFit fit_frame(const Stage& stage, const FrameFacts& frame, double total,
                                   Expectation expected) const override {
    const double count = std::max(total, 0.0);
    if (stage.has_background) {
      return {expected.overlap - count - frame.background_scale * stage.background -
                  frame.log_factorials,
              count * std::exp(-expected.total)};
    }
    const double constant = photons_ ? count * (std::log(count) - 1) - frame.log_factorials : 0;
    return {photons_per_unit(stage) * (expected.overlap - count * expected.total) + constant,
            count * std::exp(-expected.total)};
  }

 private:
  [[nodiscard]] double photons_per_unit(const Stage& stage) const {
    return photons_ ? 1 : 1e5 / stage.mean_count;
  }

  bool photons_;
};

}  // namespace

void refuse_iteration(Index iteration, const std::string& finding) {
  throw InputError(
      fmt::format("in iteration {}, {}.\nCheck the units of the frames, the start model, the "
                  "scales and sigma, and that there are enough frames.",
                  iteration, finding));
}

void Stage::set_mean_total(double total) {
  if (!adaptive && total == 0)
    refuse_iteration(iteration, "the model is 0 wherever good pixels meet it");
  mean_total = total;
}

std::unique_ptr<NoiseModel> poisson_model(const Method& method) {
  if (method.adaptive) return std::make_unique<FreeScaleModel>(method, true);
  return std::make_unique<PoissonModel>(method);
}

std::unique_ptr<NoiseModel> gaussian_model(const Method& method) {
  if (method.adaptive) return std::make_unique<FreeScaleModel>(method, false);
  return std::make_unique<GaussianModel>(method.sigma.value());
}

}  // namespace ff::emc
