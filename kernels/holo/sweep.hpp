// Finds disparities by trying them all. An *arm* is the views on one side of a reference view, in
// its row or column. Its cost at a disparity d is the mean, over its views and 5 x 5 pixels, of
//   min(|the view k steps away, shifted by d k - the reference|, 0.1).
#pragma once

#include <cmath>

#include "kernels/core/array.hpp"

namespace ff::holo {

struct Arm {
  int nearest;  ///< the number of the view beside the reference
  int stride;   ///< from one view's number to the next
  int count;
  int down;  ///< 1, -1 or 0: how the camera is taken to move from view to view
  int across;
};

struct Sweep {
  static constexpr int most_arms = 4;

  /// [view, y, x], from 0 to 1, with a margin on all sides that is wider than any shift.
  View<const float> views;
  int margin;
  int reference;
  std::vector<Arm> arms;

  /// A pixel's cost is the mean of the cheaper half of its arms, which survives occlusion, and not
  /// of all.
  bool cheaper_half;

  float first;  ///< of the disparities
  float step;
  int count;
};

/// For each pixel [y, x] of the reference.
struct Matches {
  std::vector<float> least;      ///< cost
  std::vector<float> mean;       ///< over all disparities
  std::vector<float> disparity;  ///< refined by a parabola, and then the median of 5 x 5 pixels
};

Matches sweep_disparities(const Sweep& sweep);

/// The device memory beside the views, which have that many pixels inside their margin.
Index sweep_bytes(Index pixels);

namespace loops {

/// The costs of a few disparities, [disparity, arm, y, x].
struct SweepBatch {
  static constexpr int reach = 2;  ///< of the box

  int height;
  int width;
  int arms;
  int first;  ///< its first disparity's number in the sweep
  int count;
  float* raw;     ///< with `reach` more pixels at each end of a row
  float* summed;  ///< along x
};

struct CompareRows {
  SweepBatch batch;
  Arm arms[Sweep::most_arms];
  const float* reference;  ///< its first pixel inside the margin
  int reference_number;
  Index pitch;
  Index view_size;
  float first_disparity;
  float step;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    const Index plane = row / batch.height;
    const Arm arm = arms[plane % batch.arms];
    const Index number = batch.first + plane / batch.arms;
    const float disparity = first_disparity + step * static_cast<float>(number);
    const int length = batch.width + 2 * SweepBatch::reach;
    const float* const own = reference + row % batch.height * pitch - SweepBatch::reach;
    const Index along = arm.down * pitch + arm.across;
    const float share = 1 / static_cast<float>(arm.count);
    float* const costs = batch.raw + row * length;
    for (int x = team.member(); x < length; x += Team::size) costs[x] = 0;
    for (int k = 1; k <= arm.count; ++k) {
      const float shift = -disparity * static_cast<float>(k);
      const float weight = shift - floorf(shift);
      const float* const other =
          own + view_size * (arm.nearest + (k - 1) * arm.stride - reference_number) +
          static_cast<Index>(floorf(shift)) * along;
      for (int x = team.member(); x < length; x += Team::size) {
        const float gap = fabsf(other[x] + weight * (other[x + along] - other[x]) - own[x]);
        costs[x] += share * (gap < 0.1F ? gap : 0.1F);
      }
    }
  }
};

struct BoxRows {
  SweepBatch batch;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    const float* const raw = batch.raw + row * (batch.width + 2 * SweepBatch::reach);
    float* const summed = batch.summed + row * batch.width;
    for (int x = team.member(); x < batch.width; x += Team::size)
      summed[x] = raw[x] + raw[x + 1] + raw[x + 2] + raw[x + 3] + raw[x + 4];
  }
};

/// What is kept of a pixel's costs so far. Each is an array [y, x].
struct Lowest {
  float* least;
  float* number;  ///< of the disparity with that cost
  float* before;  ///< the costs beside it
  float* after;
  float* latest;
  float* total;
  float* cheapest;  ///< this and the next two are of one disparity's arms
  float* second;
  float* all;
};

struct TrackRows {
  SweepBatch batch;
  int counted;  ///< the cheapest 1 or 2 arms, or 0 for all
  Lowest lowest;

  template <class Team>
  FF_KERNEL void operator()(Index y, Team team) const {
    const Index first = y * batch.width + team.member();
    const Index end = (y + 1) * batch.width;
    const float of_cheapest = counted > 0 ? 1 / static_cast<float>(counted) : 0;
    const float of_second = counted == 2 ? 0.5F : 0;
    const float of_all = counted > 0 ? 0 : 1 / static_cast<float>(batch.arms);
    for (int disparity = 0; disparity < batch.count; ++disparity) {
      for (int arm = 0; arm < batch.arms; ++arm) add_arm<Team>(y, disparity, arm, first, end);
      const auto number = static_cast<float>(batch.first + disparity);
#pragma omp simd
      for (Index i = first; i < end; i += Team::size) {
        const float cost = of_cheapest * lowest.cheapest[i] + of_second * lowest.second[i] +
                           of_all * lowest.all[i];
        const float least = number == 0 ? 1 : lowest.least[i];
        const float latest = lowest.latest[i];
        const float before = lowest.before[i];
        const float after = lowest.after[i];
        const float best = lowest.number[i];
        lowest.after[i] = best + 1 == number ? cost : after;
        lowest.before[i] = cost < least ? latest : before;
        lowest.number[i] = cost < least ? number : best;
        lowest.least[i] = cost < least ? cost : least;
        lowest.latest[i] = cost;
        lowest.total[i] += cost;
      }
    }
  }

 private:
  template <class Team>
  FF_KERNEL void add_arm(Index y, int disparity, int arm, Index first, Index end) const {
    constexpr int side = 2 * SweepBatch::reach + 1;
    const float* rows[side];
    for (int i = 0; i < side; ++i) {
      const Index wanted = y + i - SweepBatch::reach;
      const Index row = wanted < 0 ? 0 : (wanted < batch.height ? wanted : batch.height - 1);
      rows[i] = batch.summed +
                ((Index{disparity} * batch.arms + arm) * batch.height + row - y) * batch.width;
    }
    const float fresh = arm == 0 ? 1 : 0;  // no cost reaches 1
#pragma omp simd
    for (Index i = first; i < end; i += Team::size) {
      const float cost =
          (rows[0][i] + rows[1][i] + rows[2][i] + rows[3][i] + rows[4][i]) * (1.0F / (side * side));
      const float cheapest = lowest.cheapest[i] + fresh;
      const float second = lowest.second[i] * (1 - fresh) + fresh;
      const float dearer = cost < cheapest ? cheapest : cost;
      lowest.cheapest[i] = cost < cheapest ? cost : cheapest;
      lowest.second[i] = dearer < second ? dearer : second;
      lowest.all[i] = lowest.all[i] * (1 - fresh) + cost;
    }
  }
};

struct RefineDisparity {
  Lowest lowest;
  float first;
  float step;
  int count;
  float* disparities;

  FF_HD void operator()(Index i) const {
    const float before = lowest.before[i] - lowest.least[i];
    const float after = lowest.after[i] - lowest.least[i];
    const float number = lowest.number[i];
    const bool inner = number > 0 && number < static_cast<float>(count - 1) && before + after > 0;
    disparities[i] =
        first + step * (number + (inner ? (before - after) / (2 * (before + after)) : 0));
  }
};

struct MedianOfBox {
  const float* values;
  int height;
  int width;
  float* medians;

  FF_HD void operator()(Index i) const {
    constexpr int side = 2 * SweepBatch::reach + 1;
    const auto inside = [](Index place, int count) {
      return place < 0 ? 0 : (place < count ? place : count - 1);
    };
    float box[side * side];
    for (int k = 0; k < side * side; ++k) {
      box[k] = values[inside(i / width + k / side - SweepBatch::reach, height) * width +
                      inside(i % width + k % side - SweepBatch::reach, width)];
    }
    float median = -INFINITY;  // the largest value with at most half of the box below it
    for (const float value : box) {
      int below = 0;
      for (const float other : box) below += other < value ? 1 : 0;
      if (2 * below < side * side && value > median) median = value;
    }
    medians[i] = median;
  }
};

}  // namespace loops
}  // namespace ff::holo
