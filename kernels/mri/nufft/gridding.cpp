#include "kernels/mri/nufft/gridding.hpp"

#include <cstring>

#include "kernels/core/vector_widths.hpp"
#include "kernels/mri/nufft/footprints.hpp"
#include "kernels/mri/nufft/lattice.hpp"

namespace ff::nufft {
namespace {

/// What a call works on. Only one of the grid and the samples is written.
struct Job {
  Sides cells;
  KaiserBessel kernel;
  int coil_batch;
  const Footprint* footprints;
  float* grid;
  Complex* samples;
  Index sample_count;
  Index coils;
  const float* weights;
};

/// The kernel's taps along the slow, the middle and the fast axis. Those beyond its width are not
/// used. The three polynomials are interleaved, since each step of Horner's rule waits for the one
/// before.
[[gnu::always_inline]] inline void evaluate(const KaiserBessel& kernel, const Footprint& at,
                                            float (&weights)[3][widest_kernel]) {
  using Vector [[gnu::vector_size(widest_kernel * sizeof(float))]] = float;
  const auto width = static_cast<float>(kernel.width);
  const Vector taps{0, 1, 2, 3, 4, 5, 6, 7};
  Vector rooms[3] = {taps + at.slow.distance(), taps + at.middle.distance(),
                     taps + at.fast.distance()};
  Vector sums[3] = {};
  for (Vector& room : rooms) room = room * (width - room) * (4 / (width * width));
  for (int k = 2 * kernel.width + 7; k >= 0; --k) {
    for (int axis = 0; axis < 3; ++axis) sums[axis] = sums[axis] * rooms[axis] + kernel.terms[k];
  }
  std::memcpy(weights, sums, sizeof sums);
}

/// A footprint's weights and float offsets along one axis.
struct Taps {
  const float* weights;
  int count;
  int first;
  int cells;
  Index stride;

  [[nodiscard]] Index offset(Index tap) const {
    return (first + tap < cells ? first + tap : first + tap - cells) * stride;
  }
};

/// Adds weight x values to each cell of a footprint, or adds up weight x cell in the values.
template <int Floats, bool Spread>
[[gnu::always_inline]] inline void cell_by_cell(float* grid, const Taps& slow, Range planes,
                                                const Taps& middle, const Taps& fast,
                                                float (&values)[Floats]) {
  for (Index a = planes.begin; a < planes.end; ++a) {
    for (int b = 0; b < middle.count; ++b) {
      float* const row = grid + slow.offset(a) + middle.offset(b);
      const float row_weight = slow.weights[a] * middle.weights[b];
      float sums[Floats] = {};
      for (int c = 0; c < fast.count; ++c) {
        float* const cell = row + fast.offset(c);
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
}

/// Interpolates footprint `number`, or spreads it over the taps `planes` of the slow axis.
template <int Floats, bool Spread>
[[gnu::always_inline]] inline void grid_one(const Job& job, Index number, Range planes) {
  const Footprint& at = job.footprints[number];
  const Index row_floats = Index{job.cells.fast} * Floats;
  const int width = job.kernel.width;
  const bool slice = job.cells.middle == 1;
  float weights[3][widest_kernel];
  evaluate(job.kernel, at, weights);
  if (slice) weights[1][0] = 1;
  const Taps slow{weights[0], width, at.slow.cell(), job.cells.slow, job.cells.middle * row_floats};
  const Taps middle{weights[1], slice ? 1 : width, at.middle.cell(), job.cells.middle, row_floats};
  const Taps fast{weights[2], width, at.fast.cell(), job.cells.fast, Floats};
  Complex* const sample = job.samples + at.sample;
  float values[Floats] = {};
  for (Index coil = 0; Spread && coil < job.coils; ++coil) {
    const Complex value =
        sample[coil * job.sample_count] * (job.weights == nullptr ? 1 : job.weights[at.sample]);
    values[2 * coil] = value.real();
    values[2 * coil + 1] = value.imag();
  }
  cell_by_cell<Floats, Spread>(job.grid, slow, planes, middle, fast, values);
  for (Index coil = 0; !Spread && coil < job.coils; ++coil) {
    const Complex value(values[2 * coil], values[2 * coil + 1]);
    Complex& result = sample[coil * job.sample_count];
    result = job.weights == nullptr ? value : result + job.weights[at.sample] * value;
  }
}

template <bool Spread, int Coils = 1>
[[gnu::always_inline]] inline void grid_some(const Job& job, Range numbers, Range planes) {
  if (job.coil_batch == Coils) {
    for (Index i = numbers.begin; i < numbers.end; ++i) grid_one<2 * Coils, Spread>(job, i, planes);
  } else if constexpr (Coils < largest_coil_batch) {
    grid_some<Spread, 2 * Coils>(job, numbers, planes);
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
  CpuGridding(const Grid& grid, const View<const KPoint>& trajectory)
      : cells_(grid.cells()),
        kernel_(grid.kernel()),
        sorted_(sort_footprints(grid, trajectory, 0)) {}

  void interpolate(const View<const Complex>& grid, const View<const float>& weights,
                   const View<Complex>& samples) const override {
    const Job job = job_for(grid, samples, weights);
    const std::vector<Range> tasks = split_range({0, job.sample_count}, 1024);
#pragma omp parallel for schedule(dynamic)
    for (const Range& numbers : tasks) interpolate_some(job, numbers);
  }

  /// A task owns a band of planes, and adds only those taps of each footprint that fall into it. So
  /// it needs no atomics.
  void spread(const View<const Complex>& samples, const View<const float>& weights,
              const View<Complex>& grid) const override {
    const Job job = job_for(grid, samples, weights);
    const Index plane_floats = Index{cells_.middle} * cells_.fast * job.coil_batch * 2;
    const std::vector<Range> bands = split_range({0, cells_.slow}, 8);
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
            padded_coil_batch(Device::cpu, samples.extent(0)),
            sorted_.footprints.data(),
            const_cast<float*>(as_floats(grid).data()),
            const_cast<Complex*>(samples.data()),
            sorted_.footprints.size(),
            samples.extent(0),
            weights.data()};
  }

  Sides cells_;
  KaiserBessel kernel_;
  SortedFootprints sorted_;
};

std::unique_ptr<Gridding> plan_gridding(Cpu, const Grid& grid, const View<const KPoint>& trajectory,
                                        int) {
  return std::make_unique<CpuGridding>(grid, trajectory);
}

}  // namespace

std::vector<std::uint32_t> gridding_order(const Grid& grid, const View<const KPoint>& trajectory) {
  std::vector<std::uint32_t> order(trajectory.size());
  std::iota(order.begin(), order.end(), 0);
  if (grid.is_lattice()) return order;
  const int bin = trajectory.device() == Device::cpu ? 0 : column_side(grid);
  std::ranges::transform(download(sort_footprints(grid, trajectory, bin).footprints), order.begin(),
                         &Footprint::sample);
  return order;
}

std::unique_ptr<Gridding> plan_gridding(const Grid& grid, const View<const KPoint>& trajectory,
                                        int coil_batch) {
  if (grid.is_lattice()) return plan_lattice(grid, trajectory);
  ensure(1 <= coil_batch && coil_batch <= largest_coil_batch, "a grid has too many coils");
  return dispatch(trajectory.device(), [&](auto backend) {
    return plan_gridding(backend, grid, trajectory, coil_batch);
  });
}

}  // namespace ff::nufft
