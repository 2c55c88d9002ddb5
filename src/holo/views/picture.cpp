#include "src/holo/views/picture.hpp"

#include <cmath>

namespace ff::holo {
namespace {

struct Tap {
  Index from;
  Index to;
  float weight;
};

std::vector<Tap> taps_between(Index from, Index to) {
  const double ratio = static_cast<double>(from) / static_cast<double>(to);
  std::vector<Tap> taps;
  for (Index pixel = 0; pixel < to; ++pixel) {
    // The overlap with a box one stored pixel wide is linear interpolation.
    const double width = std::max(ratio, 1.0);
    const double begin = (static_cast<double>(pixel) + 0.5) * ratio - width / 2;
    for (auto source = static_cast<Index>(std::floor(begin));
         static_cast<double>(source) < begin + width; ++source) {
      const auto left = static_cast<double>(source);
      const double overlap = std::min(left + 1, begin + width) - std::max(left, begin);
      taps.push_back(
          {std::clamp<Index>(source, 0, from - 1), pixel, static_cast<float>(overlap / width)});
    }
  }
  return taps;
}

/// The means of the finite values in blocks of 2 x 2.
Picture halved(const Picture& picture) {
  const Shape shape{ceil_div(picture.shape[0], 2), ceil_div(picture.shape[1], 2)};
  Picture half{shape, std::vector<float>(element_count(shape))};
  std::vector<float> counts(half.values.size());
  for (Index i = 0; i < std::ssize(picture.values); ++i) {
    if (!std::isfinite(picture.values[i])) continue;
    const Index block = i / picture.shape[1] / 2 * shape[1] + i % picture.shape[1] / 2;
    half.values[block] += picture.values[i];
    ++counts[block];
  }
  for (std::size_t i = 0; i < counts.size(); ++i)
    half.values[i] = counts[i] > 0 ? half.values[i] / counts[i] : NAN;
  return half;
}

}  // namespace

Picture Picture::resampled(const Shape& size) const {
  if (size == shape) return *this;
  std::vector<float> rows(size[0] * shape[1]);
  for (const Tap tap : taps_between(shape[0], size[0])) {
    for (Index x = 0; x < shape[1]; ++x)
      rows[tap.to * shape[1] + x] += tap.weight * values[tap.from * shape[1] + x];
  }
  Picture result{size, std::vector<float>(element_count(size))};
  const std::vector<Tap> taps = taps_between(shape[1], size[1]);
  for (Index y = 0; y < size[0]; ++y) {
    for (const Tap tap : taps)
      result.values[y * size[1] + tap.to] += tap.weight * rows[y * shape[1] + tap.from];
  }
  return result;
}

void Picture::fill_gaps() {
  std::vector<Picture> levels{*this};
  while (levels.back().values.size() > 1) levels.push_back(halved(levels.back()));
  Picture coarser{{1, 1}, {0}};
  for (; !levels.empty(); levels.pop_back()) {
    Picture& level = levels.back();
    const Picture guess = coarser.resampled(level.shape);
    for (std::size_t i = 0; i < level.values.size(); ++i) {
      if (!std::isfinite(level.values[i])) level.values[i] = guess.values[i];
    }
    coarser = std::move(level);
  }
  *this = std::move(coarser);
}

}  // namespace ff::holo
