#include "kernels/holo/sweep.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/core/rows.hpp"

namespace ff::holo {
namespace {

constexpr Index kept_arrays = sizeof(loops::Lowest) / sizeof(float*);

/// Enough for a launch to be worth it, and few enough to stay in a cache.
Index disparities_together(Index pixels) {
  return std::clamp<Index>((Index{1} << 18) / pixels, 1, 8);
}

}  // namespace

Matches sweep_disparities(const Sweep& sweep) {
  const Device device = sweep.views.device();
  const auto arms = static_cast<int>(sweep.arms.size());
  ensure(arms > 0 && arms <= Sweep::most_arms, "a sweep has one to four arms");
  const int height = static_cast<int>(sweep.views.extent(1)) - 2 * sweep.margin;
  const int width = static_cast<int>(sweep.views.extent(2)) - 2 * sweep.margin;
  const Index pixels = Index{height} * width;
  const Index together = disparities_together(pixels);
  const Array<float> raw({together, arms, height, width + 2 * loops::SweepBatch::reach}, device);
  const Array<float> summed({together, arms, height, width}, device);
  const Array<float> kept = zeros<float>({kept_arrays, pixels}, device);
  const auto array = [&](Index number) { return kept.data() + number * pixels; };
  const loops::Lowest lowest{array(0), array(1), array(2), array(3), array(4),
                             array(5), array(6), array(7), array(8)};
  const Index pitch = sweep.views.extent(2);
  const Index view_size = sweep.views.extent(1) * pitch;
  for (const Range numbers : split_range({0, sweep.count}, together)) {
    const loops::SweepBatch batch{height,
                                  width,
                                  arms,
                                  static_cast<int>(numbers.begin),
                                  static_cast<int>(numbers.size()),
                                  raw.data(),
                                  summed.data()};
    loops::CompareRows compare{
        batch,
        {},
        sweep.views.data() + sweep.reference * view_size + sweep.margin * (pitch + 1),
        sweep.reference,
        pitch,
        view_size,
        sweep.first,
        sweep.step};
    std::ranges::copy(sweep.arms, compare.arms);
    for_each_row(device, numbers.size() * arms * height, compare);
    for_each_row(device, numbers.size() * arms * height, loops::BoxRows{batch});
    for_each_row(device, height,
                 loops::TrackRows{batch, sweep.cheaper_half ? (arms + 1) / 2 : 0, lowest});
  }
  for_each(device, pixels,
           loops::RefineDisparity{lowest, sweep.first, sweep.step, sweep.count, lowest.all});
  for_each(device, pixels, loops::MedianOfBox{lowest.all, height, width, lowest.second});
  const auto on_host = [&](const float* values) {
    return download(View<const float>(values, {pixels}, device));
  };
  Matches matches{on_host(lowest.least), on_host(lowest.total), on_host(lowest.second)};
  for (float& mean : matches.mean) mean /= static_cast<float>(sweep.count);
  return matches;
}

Index sweep_bytes(Index pixels) {
  const Index costs = disparities_together(pixels) * Sweep::most_arms * pixels;
  return (kept_arrays * pixels + 5 * costs / 2) * Index{sizeof(float)};
}

}  // namespace ff::holo
