#include "src/emc/data/conversion.hpp"

namespace ff::emc {

std::vector<int> binning_of(const Shape& frame, Index bin) {
  std::vector<int> targets(element_count(frame), -1);
  for (Index y = 0; y < frame[0] / bin * bin; ++y) {
    for (Index x = 0; x < frame[1] / bin * bin; ++x)
      targets[y * frame[1] + x] = static_cast<int>(y / bin * (frame[1] / bin) + x / bin);
  }
  return targets;
}

Conversion::Conversion(RawPixels raw, bool real, Detector& detector)
    : powder(detector.pixels.size()),
      raw_(std::move(raw)),
      real_(real),
      faults_(raw_.targets.size()),
      flagged_(powder.size()) {
  raw_.panels.resize(raw_.targets.size());
  for (std::size_t pixel = 0; pixel < raw_.targets.size(); ++pixel) {
    if (raw_.targets[pixel] < 0) continue;
    Mask& mask = detector.pixels[raw_.targets[pixel]].mask;
    mask = std::max(mask, raw_.masks[pixel]);
  }
  for (int& target : raw_.targets) {
    if (target >= 0 && detector.pixels[target].mask == Mask::ignored) target = -1;
  }
}

// Photons are rounded before they are binned, so that the noise of empty pixels does not add up.
View<float> Conversion::convert(const View<float>& frames) {
  std::vector<float> sums(powder.size());
  for (Index frame = 0; frame < frames.extent(0); ++frame) {
    const float* const values = frames.data() + frame * frames.extent(1);
    std::ranges::fill(sums, 0);
    for (Index pixel = 0; pixel < frames.extent(1); ++pixel) {
      const float value = values[pixel];
      const int target = raw_.targets[pixel];
      if (target < 0) continue;
      const Response& response = raw_.responses[raw_.panels[pixel]];
      if (!std::isfinite(value)) {
        ++faults_[pixel];
      } else if (value < response.least || value > response.most ||
                 std::ranges::count(response.flags, value) > 0) {
        flagged_[target] = 1;
      } else if (value != 0) {
        fractions = fractions || value != std::floor(value);
        const double photons = value / response.units;
        sums[target] +=
            static_cast<float>(real_ ? photons : std::max(0.0, std::nearbyint(photons)));
      }
    }
    std::ranges::transform(powder, sums, powder.begin(), std::plus<>());
    empty += std::ranges::count(sums, 0.0F) == std::ssize(sums) ? 1 : 0;
    std::ranges::copy(sums, frames.data() + frame * std::ssize(sums));
  }
  return frames.reshaped({frames.extent(0), std::ssize(sums)});
}

std::vector<Index> Conversion::finish(const Communicator& ranks, Detector& detector) {
  for (std::vector<double>* const sums : {&powder, &faults_, &flagged_})
    ranks.allreduce_in_place(*sums);
  empty = std::lround(ranks.allreduce(static_cast<double>(empty)));
  fractions = ranks.max(fractions ? 1 : 0) > 0;
  std::vector<Index> most(powder.size());
  for (std::size_t pixel = 0; pixel < faults_.size(); ++pixel) {
    const int target = raw_.targets[pixel];
    if (target < 0) continue;
    if (flagged_[target] > 0) {
      detector.pixels[target].mask = Mask::ignored;
      powder[target] = 0;
    } else {
      most[target] = std::max(most[target], std::lround(faults_[pixel]));
    }
  }
  return most;
}

}  // namespace ff::emc
