#include "kernels/nufft/gridding.hpp"

#include <bit>
#include <cstring>

#include "kernels/core/vector_widths.hpp"
#include "kernels/nufft/footprints.hpp"

namespace ff::nufft {
namespace {

/// What a call works on. Only one of the grid and the samples is written.
struct Job {
  Sides cells;
  KaiserBessel kernel;
  int lanes;
  const Footprint* footprints;
  float* grid;
  Complex* samples;
  Index sample_count;
  Index coils;
  const float* weights;
};

/// A footprint's weights and float offsets along one axis.
struct Taps {
  float weights[widest_kernel];
  Index offsets[widest_kernel];
  int count;

  [[gnu::always_inline]] Taps(const KaiserBessel& kernel, Start start, int cells, Index stride)
      : count(cells == 1 ? 1 : kernel.width) {
    // All taps at once, as one vector; those beyond the width are not used.
    const auto width = static_cast<float>(kernel.width);
    float room[widest_kernel];
    for (int tap = 0; tap < widest_kernel; ++tap) {
      const float distance = start.distance() + static_cast<float>(tap);
      room[tap] = distance * (width - distance) * (4 / (width * width));
      weights[tap] = cells == 1 ? 1 : 0;
      const int cell = start.cell() + tap;
      offsets[tap] = (cell < cells ? cell : cell - cells) * stride;
    }
    for (int k = cells == 1 ? -1 : 2 * kernel.width + 7; k >= 0; --k) {
#pragma omp simd
      for (int tap = 0; tap < widest_kernel; ++tap) {
        weights[tap] = weights[tap] * room[tap] + kernel.terms[k];
      }
    }
  }
};

/// Interpolates footprint `number`, or spreads it over the taps `planes` of the slow axis.
template <int Floats, bool Spread>
[[gnu::always_inline]] inline void grid_one(const Job& job, Index number, Range planes) {
  const Footprint& at = job.footprints[number];
  const Index row_floats = Index{job.cells.fast} * Floats;
  const Taps slow(job.kernel, at.slow, job.cells.slow, job.cells.middle * row_floats);
  const Taps middle(job.kernel, at.middle, job.cells.middle, row_floats);
  const Taps fast(job.kernel, at.fast, job.cells.fast, Floats);
  Complex* const sample = job.samples + at.sample;
  float values[Floats] = {};
  for (Index coil = 0; Spread && coil < job.coils; ++coil) {
    const Complex value =
        sample[coil * job.sample_count] * (job.weights == nullptr ? 1 : job.weights[at.sample]);
    values[2 * coil] = value.real();
    values[2 * coil + 1] = value.imag();
  }
  for (Index a = planes.begin; a < planes.end; ++a) {
    for (int b = 0; b < middle.count; ++b) {
      float* const row = job.grid + slow.offsets[a] + middle.offsets[b];
      const float row_weight = slow.weights[a] * middle.weights[b];
      float sums[Floats] = {};
      for (int c = 0; c < fast.count; ++c) {
        float* const cell = row + fast.offsets[c];
        const float weight = row_weight * fast.weights[c];
#pragma omp simd
        for (int i = 0; i < Floats; ++i) {
          if constexpr (Spread) {
            cell[i] += weight * values[i];
          } else {
            sums[i] += weight * cell[i];
          }
        }
      }
      for (int i = 0; !Spread && i < Floats; ++i) values[i] += sums[i];
    }
  }
  for (Index coil = 0; !Spread && coil < job.coils; ++coil) {
    sample[coil * job.sample_count] = {values[2 * coil], values[2 * coil + 1]};
  }
}

template <bool Spread, int Lanes = 1>
[[gnu::always_inline]] inline void grid_some(const Job& job, Range numbers, Range planes) {
  if (job.lanes == Lanes) {
    for (Index i = numbers.begin; i < numbers.end; ++i) grid_one<2 * Lanes, Spread>(job, i, planes);
  } else if constexpr (Lanes < most_lanes) {
    grid_some<Spread, 2 * Lanes>(job, numbers, planes);
  }
}

FF_FOR_EACH_VECTOR_WIDTH void interpolate_some(const Job& job, Range numbers) {
  grid_some<false>(job, numbers, {0, job.kernel.width});
}

FF_FOR_EACH_VECTOR_WIDTH void spread_some(const Job& job, Range numbers, Range planes) {
  grid_some<true>(job, numbers, planes);
}

class CpuGridding final : public Gridding {
 public:
  CpuGridding(const Grid& grid, const View<const Frequency>& trajectory, int lanes)
      : cells_(grid.cells()),
        kernel_(grid.kernel()),
        lanes_(lanes),
        sorted_(sort_footprints(grid, trajectory, 0)) {}

  void interpolate(const View<const Complex>& grid, const View<Complex>& samples) const override {
    const Job job = job_for(grid, samples, {});
    const std::vector<Range> tasks = pieces_of({0, job.sample_count}, 1024);
#pragma omp parallel for schedule(dynamic)
    for (const Range& numbers : tasks) interpolate_some(job, numbers);
  }

  /// A task owns a band of planes, and takes those taps of every footprint that fall into it.
  void spread(const View<const Complex>& samples, const View<const float>& weights,
              const View<Complex>& grid) const override {
    const Job job = job_for(grid, samples, weights);
    const Index plane_floats = Index{cells_.middle} * cells_.fast * lanes_ * 2;
    const std::vector<Range> bands = pieces_of({0, cells_.slow}, 8);
#pragma omp parallel for schedule(dynamic)
    for (const Range& band : bands) {
      std::memset(job.grid + band.begin * plane_floats, 0,
                  band.size() * plane_floats * sizeof(float));
      for (Index first = band.begin - kernel_.width + 1; first < band.end; ++first) {
        const Index group = (first + cells_.slow) % cells_.slow;
        spread_some(job, {sorted_.group_starts[group], sorted_.group_starts[group + 1]},
                    {std::max<Index>(band.begin - first, 0),
                     std::min<Index>(band.end - first, kernel_.width)});
      }
    }
  }

 private:
  [[nodiscard]] Job job_for(const View<const Complex>& grid, const View<const Complex>& samples,
                            const View<const float>& weights) const {
    return {cells_,
            kernel_,
            lanes_,
            sorted_.footprints.data(),
            const_cast<float*>(as_floats(grid).data()),
            const_cast<Complex*>(samples.data()),
            sorted_.footprints.size(),
            samples.extent(0),
            weights.data()};
  }

  Sides cells_;
  KaiserBessel kernel_;
  int lanes_;
  SortedFootprints sorted_;
};

std::unique_ptr<Gridding> plan_gridding(Cpu, const Grid& grid,
                                        const View<const Frequency>& trajectory, int lanes) {
  return std::make_unique<CpuGridding>(grid, trajectory, lanes);
}

}  // namespace

std::unique_ptr<Gridding> plan_gridding(const Grid& grid, const View<const Frequency>& trajectory,
                                        int lanes) {
  ensure(std::has_single_bit(static_cast<unsigned>(lanes)) && lanes <= most_lanes,
         "lanes come in powers of two");
  return dispatch(trajectory.device(),
                  [&](auto backend) { return plan_gridding(backend, grid, trajectory, lanes); });
}

}  // namespace ff::nufft
