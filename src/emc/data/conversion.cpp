#include "src/emc/data/conversion.hpp"

namespace ff::emc {

template <class Visit>
void Conversion::each_pixel(Visit visit) const {
  for (Index y = 0; y < shape_[0] * bin_; ++y) {
    Index pixel = y * frame_[1];
    const Index first = y / bin_ * shape_[1];
    for (Index binned = first; binned < first + shape_[1]; ++binned) {
      for (Index part = 0; part < bin_; ++part) visit(pixel++, binned);
    }
  }
}

Conversion::Conversion(Shape frame, const std::vector<Mask>& masks, Index bin,
                       double units_per_photon, bool real)
    : frame_(std::move(frame)),
      shape_{frame_[0] / bin, frame_[1] / bin},
      bin_(bin),
      units_(units_per_photon),
      real_(real),
      new_masks_(element_count(shape_), Mask::good),
      faults_(masks.size()) {
  powder.resize(new_masks_.size());
  each_pixel([&](Index pixel, Index binned) {
    new_masks_[binned] = std::max(new_masks_[binned], masks[pixel]);
  });
}

// Photons are rounded before they are binned, so that the noise of empty pixels does not add up.
View<float> Conversion::convert(const View<float>& frames) {
  std::vector<float> sums(powder.size());
  for (Index frame = 0; frame < frames.extent(0); ++frame) {
    const float* const values = frames.data() + frame * element_count(frame_);
    std::ranges::fill(sums, 0);
    each_pixel([&](Index pixel, Index binned) {
      const float value = values[pixel];
      if (new_masks_[binned] == Mask::ignored) return;
      if (!std::isfinite(value)) return void(++faults_[pixel]);
      fractions = fractions || value != std::floor(value);
      sums[binned] += static_cast<float>(real_ ? value / units_
                                               : std::max(0.0, std::nearbyint(value / units_)));
    });
    std::ranges::transform(powder, sums, powder.begin(), std::plus<>());
    empty += std::ranges::count(sums, 0.0F) == std::ssize(sums) ? 1 : 0;
    std::ranges::copy(sums, frames.data() + frame * std::ssize(sums));
  }
  return frames.reshaped({frames.extent(0), std::ssize(sums)});
}

std::vector<Index> Conversion::faults() const {
  std::vector<Index> most(powder.size());
  each_pixel(
      [&](Index pixel, Index binned) { most[binned] = std::max(most[binned], faults_[pixel]); });
  return most;
}

}  // namespace ff::emc
