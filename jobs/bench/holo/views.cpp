#include "jobs/bench/holo/views.hpp"

namespace ff::jobs {
namespace {

/// The peers' hash of each byte's index. Their rows run upward, as Openholo's do.
void fill_views(const holo::Hogels& hogels, const View<std::uint8_t>& levels) {
  const Index row_bytes = Index{hogels.width} * 3;
  for (Index row = 0; row < Index{hogels.views()} * hogels.height; ++row) {
    const Index upward = row + hogels.height - 1 - 2 * (row % hogels.height);
    for (Index i = 0; i < row_bytes; ++i) {
      std::uint32_t hash = 2654435761U * static_cast<std::uint32_t>(upward * row_bytes + i);
      hash ^= hash >> 15U;
      levels.data()[row * row_bytes + i] = static_cast<std::uint8_t>(2246822519U * hash >> 24U);
    }
  }
}

}  // namespace

Array<std::uint8_t> hashed_views(const BenchSettings& settings, holo::Hogels hogels) {
  if (!settings.grid.empty()) {
    hogels.down = static_cast<int>(settings.grid[0]);
    hogels.across = static_cast<int>(settings.grid[1]);
  }
  hogels.height = static_cast<int>(settings.side(hogels.height));
  hogels.width = static_cast<int>(settings.side(hogels.width));
  Array<std::uint8_t> levels({hogels.down, hogels.across, hogels.height, hogels.width, 3},
                             Device::cpu);
  fill_views(hogels, levels);
  return levels;
}

std::vector<Index> probed_pixels(const Shape& plane) {
  constexpr Index count = 16;
  std::vector<Index> pixels{(plane[0] - 1 - plane[0] / 3) * plane[1] + plane[1] / 5};
  for (Index i = 1; i < count; ++i)
    pixels.push_back(random_words(0, 0, i).a % element_count(plane));
  return pixels;
}

}  // namespace ff::jobs
