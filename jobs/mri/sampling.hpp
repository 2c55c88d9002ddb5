// The trajectory and the weights of one series after another, on the device.
#pragma once

#include "jobs/mri/scan_input.hpp"

namespace ff::jobs {

enum class Density : std::uint8_t { none, pipe_menon, stored };

struct WeightSettings {
  std::optional<Density> density;
  std::string file;

  void declare(Options& options, const std::string& default_density);
};

class Sampling {
 public:
  /// `compensates` makes density weights the default. Stores the choice in the settings.
  Sampling(const Context& context, const MriInput& input, WeightSettings& settings,
           bool compensates);

  /// Where the trajectory or the weights change, it first calls `drop_plans`.
  void select(Index series, const std::function<void()>& drop_plans = [] {});

  [[nodiscard]] const mri::Trajectory& on_host() const { return positions_; }
  [[nodiscard]] View<const mri::KPoint> trajectory() const { return trajectory_; }

  /// Not given where there are none.
  [[nodiscard]] View<const float> weights() const { return weights_; }

  /// The weights are in this unit.
  [[nodiscard]] double unit() const { return unit_; }

  /// On the device: what it holds, and what it needs on top of that while it selects.
  [[nodiscard]] Index bytes() const;
  [[nodiscard]] Index passing_bytes() const;

 private:
  const Context& context_;
  const MriInput& input_;
  Density density_ = Density::none;
  std::optional<mri::SampleTable> table_;
  double unit_ = 1;
  mri::Trajectory positions_;
  std::vector<double> given_;
  Array<mri::KPoint> trajectory_;
  Array<float> weights_;
};

}  // namespace ff::jobs
