#include "src/holo/views/grey_views.hpp"

#include <cmath>

#include "src/core/arrays/threads.hpp"
#include "src/core/quantile.hpp"

namespace ff::holo {
namespace {

constexpr Index most_in_line = 10;

int margin_for(Trials trials, Index longest_arm) {
  const float farthest = std::max(std::abs(trials.first), std::abs(trials.last()));
  return static_cast<int>(farthest * static_cast<float>(longest_arm)) + 2 +
         loops::SweepBatch::reach;
}

}  // namespace

GreyViews::GreyViews(const LightField& source, const Tone& tone, Shape size)
    : source_(source),
      meter_({.linear = true, .composite = tone.composite, .channels = 1}, source.format.bits),
      linear_(tone.linear),
      size_(std::move(size)),
      read_(source.open()) {}

std::vector<Picture> GreyViews::pictures(const std::vector<Index>& numbers, const Shape& size) {
  std::vector<Index> missing;
  for (const Index number : numbers) {
    if (decoded_.try_emplace(number).second) missing.push_back(number);
  }
  ReadPlan plan(source_.reads_of(missing));
  plan.unpack_ahead();
  in_parallel(std::ssize(missing), [&](Index i) {
    Picture& picture = decoded_.at(missing[i]) =
        meter_.light(read_(missing[i]), 0, 1).resampled(size_);
    if (linear_) std::ranges::transform(picture.values, picture.values.begin(), sqrtf);
  });
  std::vector<Picture> found(numbers.size());
  std::vector<double> sums(numbers.size());
  in_parallel(std::ssize(numbers), [&](Index i) {
    found[i] = decoded_.at(numbers[i]).resampled(size);
    sums[i] = std::accumulate(found[i].values.begin(), found[i].values.end(), 0.0);
  });
  const auto brightest = std::ranges::max_element(sums) - sums.begin();
  const std::vector<float>& example = found[brightest].values;
  const double white = quantile(example, 0.995);
  const double common = sums[brightest] * (white > 0 ? std::max(0.8 / white, 1.0) : 1);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto gain = static_cast<float>(sums[i] > 0 ? common / sums[i] : 1);
    for (float& value : found[i].values) value *= gain;
  }
  return found;
}

GridSample::GridSample(const Shape& stored_grid, Order grid_order, Index view_stride)
    : stored(stored_grid), order(grid_order), stride(view_stride), counts(order.grid(stored)) {
  for (Index& count : counts) {
    const Index available = ceil_div(count, stride);
    count = std::min(available, most_in_line - available % 2);
  }
}

Index GridSample::place(std::size_t axis, Index own) const {
  return (order.grid(stored)[axis] - 1 - (counts[axis] - 1) * stride) / 2 + own * stride;
}

Index GridSample::stored_number(Index v, Index u) const {
  return order.stored_number(stored, place(0, v), place(1, u));
}

Cross::Cross(GreyViews& views, const GridSample& sample, Index v, Index u, const Shape& size,
             Trials trials, Device device)
    : counts_(sample.counts),
      v_(static_cast<int>(v)),
      u_(static_cast<int>(u)),
      trials_(trials),
      margin_(margin_for(trials, std::max({v, u, counts_[0] - 1 - v, counts_[1] - 1 - u}))) {
  std::vector<Index> numbers(counts_[0] + counts_[1]);
  for (Index i = 0; i < std::ssize(numbers); ++i) {
    const bool in_row = i < counts_[1];
    numbers[i] = sample.stored_number(in_row ? v : i - counts_[1], in_row ? i : u);
  }
  const std::vector<Picture> pictures = views.pictures(numbers, size);
  const Shape shape{std::ssize(numbers), size[0] + Index{2} * margin_,
                    size[1] + Index{2} * margin_};
  std::vector<float> padded(element_count(shape));
  in_parallel(shape[0], [&](Index view) {
    for (Index y = 0; y < shape[1]; ++y) {
      const float* const row =
          &pictures[view].values[std::clamp<Index>(y - margin_, 0, size[0] - 1) * size[1]];
      float* const next = std::fill_n(&padded[(view * shape[1] + y) * shape[2]], margin_, row[0]);
      std::fill_n(std::copy_n(row, size[1], next), margin_, row[size[1] - 1]);
    }
  });
  views_ = Array<float>(shape, device);
  copy(view_of(padded), views_);
}

Sweep Cross::sweep(Motion row, Motion column) const {
  Sweep sweep{views_, margin_, u_, {}, false, trials_.first, trials_.step, trials_.count};
  const auto add_line = [&](Motion motion, int first, int own, Index length) {
    if (motion.down == 0 && motion.across == 0) return;
    const int after = static_cast<int>(length) - 1 - own;
    if (own > 0) sweep.arms.push_back({first + own - 1, -1, own, -motion.down, -motion.across});
    if (after > 0) sweep.arms.push_back({first + own + 1, 1, after, motion.down, motion.across});
  };
  add_line(row, 0, u_, counts_[1]);
  add_line(column, static_cast<int>(counts_[1]), v_, counts_[0]);
  return sweep;
}

Matches Cross::match(Motion row, Motion column) const {
  return sweep_disparities(sweep(row, column));
}

Matches Cross::disparities() const {
  Sweep both = sweep({0, 1}, {1, 0});
  both.cheaper_half = true;
  return sweep_disparities(both);
}

Index Cross::bytes(const Shape& size, Trials trials) {
  const Index margins = Index{2} * margin_for(trials, most_in_line - 1);
  return 2 * most_in_line * (size[0] + margins) * (size[1] + margins) * Index{sizeof(float)} +
         sweep_bytes(element_count(size));
}

bool is_sure(const Matches& matches, std::size_t pixel) {
  return matches.mean[pixel] - matches.least[pixel] > 0.004F;
}

}  // namespace ff::holo
