#include "src/emc/brightness.hpp"

#include <map>
#include <numbers>

#include "src/core/quantile.hpp"

namespace ff::emc {
namespace {

struct Shell {
  double sum = 0;
  double corrections = 0;
  double pixels = 0;
  double background = 0;  ///< that was taken from the sum

  void add(double value, double correction) {
    sum += value;
    corrections += correction;
    ++pixels;
  }

  [[nodiscard]] double mean() const { return std::max(sum, 0.0) / corrections; }
};

double radius_of(const Pixel& pixel) {
  return std::hypot(pixel.position.x, pixel.position.y, pixel.position.z);
}

}  // namespace

Brightness::Brightness(const FrameGroup& group, const Communicator& shares)
    : powder_(group.powder(shares)), shell_means_(group.pixels.good) {
  double negative_squares = 0;
  double negatives = 0;
  for (std::size_t i = 0; !group.whole_numbers && i < group.entries.size(); ++i) {
    const double value = group.entries[i].value;
    if (value >= 0) continue;
    negative_squares += value * value;
    ++negatives;
  }
  negative_squares = shares.allreduce(negative_squares);
  negatives = shares.allreduce(negatives);
  for (std::size_t i = 0; i < group.pixels.background.size(); ++i)
    powder_[i] -= group.mean_background_scale * group.pixels.background[i];
  const std::vector<Pixel>& pixels = group.pixels.pixels;
  std::map<double, Shell> shells;
  for (std::size_t i = 0; i < shell_means_.size(); ++i)
    shells[std::floor(radius_of(pixels[i]))].add(powder_[i], pixels[i].correction);
  for (std::size_t i = 0; i < shell_means_.size(); ++i)
    shell_means_[i] = shells[std::floor(radius_of(pixels[i]))].mean();
  std::vector<double> crowding;  // pixels in a voxel
  crowding.reserve(shells.size());
  for (const auto& [radius, shell] : shells)
    crowding.push_back(shell.pixels / (2 * std::numbers::pi * (radius + 0.5)));
  // Under this, noise is larger than any error of interpolation.
  const double faint =
      group.whole_numbers ? 2 : 2 * std::sqrt(negative_squares / std::max(negatives, 1.0));
  typical_ = std::max({faint / std::max(quantile(crowding, 0.5), 1.0), quantile(shell_means_, 0.5),
                       1e-6 * std::ranges::max(shell_means_), 1e-30});
  if (!group.whole_numbers) floor_ = std::max(0.1 * faint, 0.01 * typical_);
}

std::vector<float> Brightness::weights(double exponent) const {
  std::vector<float> values(shell_means_.size());
  std::ranges::transform(shell_means_, values.begin(), [&](double mean) {
    return static_cast<float>(std::pow(1 + mean / typical_, -exponent));
  });
  return values;
}

// Any positive envelope gives a right model, so noise in it and shells with no pixels do no harm.
std::vector<float> fit_envelope(const std::vector<FrameGroup>& groups,
                                const std::vector<Brightness>& brightness) {
  std::map<Index, Shell> shells;
  for (std::size_t number = 0; number < groups.size(); ++number) {
    const std::vector<Pixel>& pixels = groups[number].pixels.pixels;
    const std::vector<float>& background = groups[number].pixels.background;
    const auto frames = static_cast<double>(groups[number].totals.frames);
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      const double radius = std::min<double>(radius_of(pixels[i]), ModelGrid::longest_side);
      Shell& shell = shells[std::lround(radius)];
      shell.add(frames * brightness[number].powder()[i], frames * pixels[i].correction);
      if (!background.empty())
        shell.background += frames * groups[number].mean_background_scale * background[i];
    }
  }
  // The sum of a shell's photons must be large enough to tell its mean.
  std::erase_if(shells, [&](const auto& shell) {
    const double sum = shell.second.sum;
    return sum <= 0 ||
           (groups[0].whole_numbers && sum * sum <= 30 * (sum + shell.second.background));
  });
  if (shells.empty()) return {0};
  double most = 0;
  for (const auto& [radius, shell] : shells) most = std::max(most, shell.mean());
  std::vector<float> logarithms(shells.rbegin()->first + 1);
  for (Index radius = 0; radius < std::ssize(logarithms); ++radius)
    logarithms[radius] =
        static_cast<float>(std::log(std::max(shells.lower_bound(radius)->second.mean(),
                                             std::max(1e-8 * most, brightness[0].floor())) /
                                    most));
  return logarithms;
}

}  // namespace ff::emc
