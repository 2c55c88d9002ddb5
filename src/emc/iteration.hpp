// Expand, maximize, compress (Loh and Elser, Phys. Rev. E 80, 026705, 2009). Ranks split the
// rotations and the frames (partition.hpp), and each has the model. noise_model.hpp defines the
// symbols.
#pragma once

#include "src/emc/brightness.hpp"
#include "src/emc/frame_pass.hpp"
#include "src/emc/partition.hpp"
#include "src/emc/steering.hpp"
#include "src/solve/iteration.hpp"

namespace ff::emc {

/// It runs on the grid of ranks that holds the frames.
class Emc final : public IterativeMethod {
 public:
  /// A method that refines goes on from the `sampling` to the `fine` one. Both, and the frames,
  /// must outlive it.
  Emc(Device device, const Blocking& blocking, const Sampling& sampling, const FrameSet& frames,
      const Method& method, const Sampling* fine = nullptr);

  /// Begins a run from a model [mode, x, y, z], and from a scale for each frame or none. The method
  /// must be adaptive if the constructor's was, and only then.
  void start(const Method& method, const std::vector<float>& model,
             const std::vector<double>& scales);

  /// Returns the rms change of the model.
  double step() override;
  void visit(ff::State& state) override;

  /// What a run that refines needs beside `visit`.
  void visit_likely(ff::State& state);

  /// Finds each frame's likely rotations, unless it has them, and makes ready to search around
  /// those. The first step that refines calls it.
  void begin_refining();

  /// That of the last step.
  [[nodiscard]] const Sampling& sampling() const { return refines() ? *fine_ : sampling_; }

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
  [[nodiscard]] bool refines() const {
    return method_.refines_after && iteration_ > *method_.refines_after;
  }
  [[nodiscard]] Envelope envelope() const {
    return {envelope_.data(), static_cast<int>(envelope_.size())};
  }
  [[nodiscard]] Search& full_search();
  [[nodiscard]] Search& present_search();
  [[nodiscard]] FramePass pass_over(std::size_t group, bool plain);
  [[nodiscard]] double mean_scale() const;

  /// `old_mean_scale` is that of the scales with which the frames were merged.
  void update_model(double old_mean_scale);
  void multiply_scales(double factor);

  RankGrid ranks_;
  Blocking blocking_;
  const Sampling& sampling_;
  const Sampling* fine_;
  const FrameSet& frames_;
  std::vector<DeviceFrames> groups_;
  std::vector<Brightness> brightness_;  ///< of each group, if the method is adaptive
  Array<float> envelope_;
  std::unique_ptr<Search> full_;  ///< only one of the two is held at a time
  std::unique_ptr<LocalSearch> local_;
  Array<float> model_;
  Array<float> next_;
  Merger merger_;
  Array<float> pixel_weights_;

  Method method_;
  std::unique_ptr<NoiseModel> noise_;
  Index iteration_ = 0;
  Index listed_ = 0;  ///< how many hypotheses the sampling of the likely ones has; 0 for no lists
  FrameResults results_;
  bool has_all_results_ = true;  ///< otherwise those of other ranks' frames are out of date
  Summary summary_;
  std::vector<float> weights_;  ///< kept from a `visit` until the next step
};

}  // namespace ff::emc
