// A sample's footprint is the grid cells that its interpolation kernel covers. Footprints are
// sorted, so that neighbours on the grid are handled together.
#pragma once

#include <cmath>

#include "kernels/core/array.hpp"
#include "kernels/mri/nufft/grid.hpp"

namespace ff::nufft {

/// A footprint's first cell along one axis, and that cell's distance from the kernel's edge. It is
/// in fixed point, since a float32 position would cost 1e-5 of accuracy on a large grid.
struct Start {
  static constexpr int fraction_bits = 20;
  static constexpr std::int64_t one = 1 << fraction_bits;

  std::uint32_t bits;

  /// A sample at k cycles per pixel lies at u = k * cells. It touches the cells from
  /// ceil(u - width / 2) on, modulo the grid.
  FF_HD static Start of(double k, int cells, int width) {
    const auto edge =
        static_cast<std::int64_t>(std::rint(((k - std::floor(k) + 1) * cells - 0.5 * width) * one));
    const std::int64_t first = (edge + one - 1) / one;
    return {static_cast<std::uint32_t>(first % cells * one + first * one - edge)};
  }

  [[nodiscard]] FF_HD int cell() const { return static_cast<int>(bits >> fraction_bits); }
  [[nodiscard]] FF_HD float distance() const {
    return static_cast<float>(bits & (one - 1)) * (1.0F / one);
  }
};

struct alignas(16) Footprint {
  Start slow;
  Start middle;
  Start fast;
  std::uint32_t sample;
};

/// Sorts footprints into groups by their first cells. With a bin of 0 (the CPU), a group is a plane
/// across the slow axis. Otherwise (the GPU) it is a column of bin x bin cells that runs along the
/// slow axis, with its footprints in order along that axis. Columns are numbered within strips, 8
/// columns wide, so that those whose footprints overlap are close in the order.
struct Grouping {
  static constexpr int cell_bits = 12;
  static constexpr int strip = 8;

  Sides cells;
  int bin;

  [[nodiscard]] FF_HD int rows() const { return (cells.middle + bin - 1) / bin; }
  [[nodiscard]] Index groups() const {
    return bin == 0 ? cells.slow : ceil_div(ceil_div(cells.fast, bin), strip) * strip * rows();
  }
  /// The bits of a key below its group.
  [[nodiscard]] FF_HD int inner_bits() const { return bin == 0 ? 2 * cell_bits : cell_bits; }

  [[nodiscard]] FF_HD std::uint64_t key(const Footprint& footprint) const {
    const std::uint64_t slow = footprint.slow.cell();
    const std::uint64_t middle = footprint.middle.cell();
    const std::uint64_t fast = footprint.fast.cell();
    if (bin == 0) return (slow << cell_bits | middle) << cell_bits | fast;
    const std::uint64_t column =
        (fast / bin / strip * rows() + middle / bin) * strip + fast / bin % strip;
    return column << cell_bits | slow;
  }

  [[nodiscard]] int first_middle(int column) const { return column / strip % rows() * bin; }
  [[nodiscard]] int first_fast(int column) const {
    return (column / strip / rows() * strip + column % strip) * bin;
  }
};

struct SortedFootprints {
  Array<Footprint> footprints;
  std::vector<int> group_starts;  ///< and the end of the last group
};

/// Device memory per sample at the peak of sorting.
constexpr Index sorting_bytes_per_sample = 40;

SortedFootprints sort_footprints(const Grid& grid, const View<const KPoint>& trajectory, int bin);

namespace loops {

struct Locate {
  const KPoint* trajectory;
  Sides cells;
  int width;
  [[nodiscard]] FF_HD Footprint of(std::uint32_t sample) const {
    const KPoint k = trajectory[sample];
    const Start fast = Start::of(k.x, cells.fast, width);
    if (cells.middle == 1) return {Start::of(k.y, cells.slow, width), {0}, fast, sample};
    return {Start::of(k.z, cells.slow, width), Start::of(k.y, cells.middle, width), fast, sample};
  }
};

struct MakeKey {
  Locate locate;
  Grouping grouping;
  std::uint64_t* keys;
  std::uint32_t* samples;
  FF_HD void operator()(Index i) const {
    samples[i] = static_cast<std::uint32_t>(i);
    keys[i] = grouping.key(locate.of(samples[i]));
  }
};

struct MakeFootprint {
  Locate locate;
  const std::uint32_t* samples;
  Footprint* footprints;
  FF_HD void operator()(Index i) const { footprints[i] = locate.of(samples[i]); }
};

struct FindGroup {
  const std::uint64_t* keys;
  int count;
  int inner_bits;
  int* starts;
  FF_HD void operator()(Index group) const {
    int low = 0;
    for (int high = count; low < high;) {
      const int middle = low + (high - low) / 2;
      if (static_cast<Index>(keys[middle] >> inner_bits) < group) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    starts[group] = low;
  }
};

}  // namespace loops
}  // namespace ff::nufft
