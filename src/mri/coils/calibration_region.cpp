#include "src/mri/coils/calibration_region.hpp"

#include "kernels/core/boxes.hpp"
#include "src/core/quantile.hpp"
#include "src/mri/distances.hpp"

namespace ff::mri {
namespace {

/// The median energy within 4 cells of a place.
double energy_around(const Cells& place, const Trajectory& positions,
                     const std::vector<float>& energies, const Shape& image) {
  std::vector<float> near;
  for (std::size_t i = 0; i < energies.size(); ++i) {
    if (apart(cells_of(positions[i], image), place) < 4) near.push_back(energies[i]);
  }
  return quantile(near, 0.5);
}

}  // namespace

Cells find_echo(const Trajectory& positions, const std::vector<float>& energies,
                const Shape& image) {
  constexpr double near = 2.5;  // cells
  Cells echo{};
  float strongest = 0;
  float central = 0;
  double sum = 0;
  for (std::size_t i = 1; i + 1 < energies.size(); ++i) {
    const auto [low, high] = std::minmax(energies[i - 1], energies[i + 1]);
    const float energy = std::clamp(energies[i], low, high);  // the median of the three
    sum += energy;
    if (energy <= central) continue;
    const Cells place = cells_of(positions[i], image);
    if (std::max({std::abs(place[0]), std::abs(place[1]), std::abs(place[2])}) < near)
      central = energy;
    if (energy > strongest) echo = place;
    strongest = std::max(strongest, energy);
  }
  // Noise, or an object of a few points, has no echo.
  if (strongest < 2 * central || strongest < 10 * sum / static_cast<double>(energies.size()))
    return {};
  // An echo is broad in all directions, and a spike is not.
  if (energy_around(echo, positions, energies, image) <
      energy_around({}, positions, energies, image))
    return {};
  for (double& cell : echo) cell = std::round(cell);
  return echo;
}

// Sampling at the Nyquist rate comes within 0.71 cells of every point in a plane. Within this
// radius, 13 golden-angle spokes do so too.
bool has_sparse_centre(const std::vector<Cells>& places, const Shape& image) {
  constexpr double radius = 3.5;
  constexpr double widest_gap = 0.72;
  constexpr int steps = 12;  // along the radius
  std::vector<Cells> near;
  std::ranges::copy_if(places, std::back_inserter(near), [&](const Cells& place) {
    return std::abs(place[0]) < widest_gap && apart(place, {}) < radius + widest_gap;
  });
  for (int y = -steps; y <= steps; ++y) {
    for (int x = -steps; x <= steps; ++x) {
      const Cells point{0, image[1] > 1 ? radius * y / steps : 0,
                        image[2] > 1 ? radius * x / steps : 0};
      if (apart(point, {}) <= radius && std::ranges::none_of(near, [&](const Cells& place) {
            return apart(place, point) < widest_gap;
          }))
        return true;
    }
  }
  return false;
}

Box sampled_box(const std::vector<bool>& sampled, const Shape& shape, const Shape& seed,
                Index side) {
  const auto is_full = [&](const Box& box) {
    bool full = encloses(whole_box(shape), box);
    if (!full) return false;
    for_each_run(shape, box, [&](const Box& run, Index first, Index) {
      full = full && std::all_of(sampled.begin() + first, sampled.begin() + first + volume_of(run),
                                 std::identity());
    });
    return full;
  };
  Box box;
  for (const Index index : seed) box.push_back({index, index + 1});
  if (!is_full(box)) return Box(seed.size());
  for (Index round = 0; round < side; ++round) {
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      for (const bool upper : {false, true}) {
        Box face = box;
        face[axis] = Range{0, 1}.shifted(upper ? box[axis].end : box[axis].begin - 1);
        if (box[axis].size() == side || !is_full(face)) continue;
        upper ? ++box[axis].end : --box[axis].begin;
      }
    }
  }
  return box;
}

}  // namespace ff::mri
