#include "src/emc/phase/moduli.hpp"

#include <fmt/format.h>

#include "kernels/fft/fft.hpp"
#include "src/core/quantile.hpp"

namespace ff::emc {
namespace {

/// An array that has the shape of all the volumes, or of one.
std::vector<float> values_beside(const Volumes& volumes, const ArraySource& array) {
  Shape shape = array.shape();
  Shape whole = volumes.shape();
  Shape one(whole.begin() + 1, whole.end());
  for (Shape* const sides : {&shape, &whole, &one}) std::erase(*sides, 1);
  if (shape != whole && shape != one) {
    throw InputError(fmt::format(
        "{} is {}, but the intensity {} is {}.\nGive an array of that shape.", array.name(),
        describe_shape(array.shape()), volumes.name, describe_shape(one)));
  }
  return read_values<float>(array, whole_box(array.shape()));
}

}  // namespace

MeasuredIntensity::MeasuredIntensity(Volumes intensities, const Source& weights, const Source& mask)
    : volumes_(std::move(intensities)),
      weights_(volumes_.values.size()),
      merged_(weights && volumes_.grid.depth > 1) {
  const std::vector<float> merge =
      weights ? values_beside(volumes_, *weights) : std::vector<float>();
  const std::vector<float> marks = mask ? values_beside(volumes_, *mask) : std::vector<float>();
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    float& value = volumes_.values[i];
    const float weight = weights ? merge[i % merge.size()] : 1;
    const bool measured = weight > 0 && std::isfinite(value) &&
                          (mask ? marks[i % marks.size()] == 0 : weights || value > 0);
    if (measured) weights_[i] = merged_ ? weight : 1;
    value = measured ? std::max(value, 0.0F) : 0;
  }
}

Range MeasuredIntensity::measured_shells(Index mode) const {
  const ModelGrid grid = volumes_.grid;
  std::vector<double> means(static_cast<std::size_t>(reach_of(grid)));
  std::vector<double> counts(means.size());
  for (int voxel = 0; voxel < grid.voxels(); ++voxel) {
    const Point q = grid.position(voxel);
    const Index shell = shell_at(q);
    if (shell >= std::ssize(means)) continue;
    means[shell] +=
        weights_[mode * grid.voxels() + voxel] * (merged_ ? std::sqrt(squared_length(q)) : 1);
    ++counts[shell];
  }
  std::ranges::transform(means, counts, means.begin(),
                         [](double sum, double count) { return sum / std::max(count, 1.0); });
  std::vector<double> weighted = means;
  std::erase(weighted, 0);
  if (weighted.empty()) return {};
  const auto is_measured = [least = 0.8 * quantile(weighted, 0.5)](double mean) {
    return mean >= least;
  };
  return {std::ranges::find_if(means, is_measured) - means.begin(),
          means.rend() - std::find_if(means.rbegin(), means.rend(), is_measured)};
}

std::vector<float> MeasuredIntensity::moduli(Index mode, Range shells, DensityGrid grid) const {
  const Index first = mode * volumes_.grid.voxels();
  std::vector<float> moduli(grid.frequencies(), -INFINITY);
  std::vector<double> sums(shells.end);
  std::vector<double> counts(shells.end);
  for (int i = 0; i < grid.frequencies(); ++i) {
    const Point q = grid.frequency(i);
    const Index shell = shell_at(q);
    if (shell < shells.begin || shell >= shells.end) continue;
    // A real density has the same intensity at q and -q.
    double sum = 0;
    double shares = 0;
    for (const Point mate : {q, Point{-q.x, -q.y, -q.z}}) {
      volumes_.grid.around(mate, [&](int voxel, float share) {
        if (weights_[first + voxel] == 0) return;
        sum += share * volumes_.values[first + voxel];
        shares += share;
      });
    }
    if (shares < 0.5) continue;
    moduli[i] = static_cast<float>(std::sqrt(sum / shares));
    sums[shell] += sum / shares;
    ++counts[shell];
  }
  const auto last = std::find_if(sums.rbegin(), sums.rend(), [](double sum) { return sum > 0; });
  if (last == sums.rend()) {
    throw InputError(
        fmt::format("mode {} of {} has no measured intensity in shells {}:{}.\nCheck --shells and "
                    "--mask, or choose a --mode.",
                    mode, volumes_.name, shells.begin, shells.end - 1));
  }
  const auto cap = static_cast<float>(std::sqrt(*last / counts[sums.rend() - last - 1]));
  for (int i = 0; i < grid.frequencies(); ++i) {
    if (shell_at(grid.frequency(i)) >= shells.end) moduli[i] = -cap;
  }
  return moduli;
}

Index density_side(Range shells) {
  return smooth_length(std::max({ceil_div(5 * (shells.end - 1), 2), 2 * shells.end, Index{8}}), 2);
}

}  // namespace ff::emc
