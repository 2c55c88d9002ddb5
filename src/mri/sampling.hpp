// The trajectory and the weights of one series after another, on the device.
#pragma once

#include "src/mri/scan/scan_input.hpp"

namespace ff::mri {

enum class Density : std::uint8_t { none, pipe_menon, stored };

struct WeightSettings {
  std::optional<Density> density;
  Source weights;  ///< one for each sample, in place of density weights

  void declare(Options& options, const std::string& default_density);
};

/// Which weights the samples get.
struct Weighting {
  /// `compensates` makes density weights the default. Stores the choice in the settings.
  Weighting(const Log& log, const ScanInput& input, WeightSettings& settings, bool compensates);

  /// The device memory that a Sampling holds, and the temporary memory that `select` needs beyond
  /// it.
  [[nodiscard]] static Index bytes(const ScanInput& input);
  [[nodiscard]] Index passing_bytes(const ScanInput& input) const;

  Density density = Density::none;
  std::optional<SampleTable> table;  ///< the given weights
  double unit = 1;                   ///< `table` is divided by this power of two near its maximum
};

class Sampling {
 public:
  /// The input and the weighting must outlive this.
  Sampling(Device device, const ScanInput& input, const Weighting& weighting)
      : device_(device), input_(input), weighting_(weighting) {}

  /// Uploads a series' trajectory and weights. If they differ from the last, it first calls
  /// `drop_plans`, which should free the transforms that were planned for those.
  void select(Index series, const std::function<void()>& drop_plans = [] {});

  /// The same for a `layout` of the samples that are `kept`, or of all if that is empty.
  void select(Index series, std::shared_ptr<const SampleLayout> layout,
              const std::vector<Index>& kept, const std::function<void()>& drop_plans);

  /// Plans the transform of the selected series, which is in that slice.
  [[nodiscard]] std::unique_ptr<Transform> transform(const Log& log, const Encoding& encoding,
                                                     Index slice, int coil_batch) const {
    return encoding.transform(log, trajectory_, layout_->times,
                              input_.field_of(slice, encoding.image), coil_batch);
  }

  [[nodiscard]] const SampleLayout& layout() const { return *layout_; }
  [[nodiscard]] View<const KPoint> trajectory() const { return trajectory_; }

  /// The samples' weights. The view is not given() if they are unweighted.
  [[nodiscard]] View<const float> weights() const { return weights_; }

  /// The true weights are weights() times this.
  [[nodiscard]] double unit() const { return weighting_.unit; }

 private:
  Device device_;
  const ScanInput& input_;
  const Weighting& weighting_;
  std::shared_ptr<const SampleLayout> layout_;
  std::vector<double> given_;
  Array<KPoint> trajectory_;
  Array<float> weights_;
};

}  // namespace ff::mri
