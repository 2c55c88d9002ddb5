// The loops of ESPIRiT (Uecker et al., Magn. Reson. Med. 71, 2014). Its Sides are z, y, x.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/mri/nufft/grid.hpp"

namespace ff::nufft {

/// The patches of k-space that make the calibration matrix. Each has the sides `size`. Along each
/// axis they start at the first `starts` points of the calibration region, and wrap around its end.
struct Patches {
  Sides region;
  Sides size;
  Sides starts;

  /// How many lags there are along each axis. A lag is the offset between two points of a patch.
  [[nodiscard]] FF_HD Sides lags() const {
    return {2 * size.slow - 1, 2 * size.middle - 1, 2 * size.fast - 1};
  }
};

/// taken[i] = samples[numbers[i]].
void take_samples(const View<const Complex>& samples, const View<const Index>& numbers,
                  const View<Complex>& taken);

/// Builds the calibration matrix [coil and point of a patch, patch] from k-space [coil, region].
void gather_patches(const Patches& patches, const View<const Complex>& k_space,
                    const View<Complex>& matrix);

/// The Fourier coefficients of ESPIRiT's matrix G at each voxel, for the coils from `first_row` on.
/// `projector` [coil and point, coil and point] is those coils' rows of the projector onto the
/// calibration matrix's signal subspace. `terms` [lag, coil, coil] gets its sum over the pairs of
/// points that lie that lag apart, divided by the points in a patch.
void sum_lags(const Patches& patches, const View<const Complex>& projector, Index first_row,
              const View<Complex>& terms);

namespace loops {

FF_HD inline Sides place_in(Sides sides, Index number) {
  return {static_cast<int>(number / sides.fast / sides.middle % sides.slow),
          static_cast<int>(number / sides.fast % sides.middle),
          static_cast<int>(number % sides.fast)};
}

struct TakeSample {
  const Cx* samples;
  const Index* numbers;
  Cx* taken;
  FF_HD void operator()(Index i) const { taken[i] = samples[numbers[i]]; }
};

struct GatherPatch {
  Patches patches;
  const Cx* k_space;
  Cx* matrix;
  FF_HD void operator()(Index i) const {
    const Index row = i / patches.starts.count();
    const Sides start = place_in(patches.starts, i);
    const Sides place = place_in(patches.size, row);
    const Sides region = patches.region;
    Index at = row / patches.size.count() * region.slow + (start.slow + place.slow) % region.slow;
    at = at * region.middle + (start.middle + place.middle) % region.middle;
    matrix[i] = k_space[at * region.fast + (start.fast + place.fast) % region.fast];
  }
};

struct SumLag {
  Patches patches;
  Index block_rows;
  Index rows;
  Index coils;
  const Cx* projector;
  Cx* terms;
  FF_HD void operator()(Index i) const {
    const Sides size = patches.size;
    const Sides lag = place_in(patches.lags(), i / coils / block_rows);
    const Index places = size.count();
    Cx sum{};
    for (Index p = 0; p < places; ++p) {
      const Sides place = place_in(size, p);
      const int z = place.slow - (lag.slow - size.slow + 1);
      const int y = place.middle - (lag.middle - size.middle + 1);
      const int x = place.fast - (lag.fast - size.fast + 1);
      if (z < 0 || y < 0 || x < 0 || z >= size.slow || y >= size.middle || x >= size.fast) continue;
      const Index row = i / coils % block_rows * places + p;
      const Index column = ((i % coils * size.slow + z) * size.middle + y) * size.fast + x;
      sum += projector[row * coils * places + column];
    }
    const Index block = block_rows * coils;
    terms[i / block * rows * coils + i % block] = (1.0F / static_cast<float>(places)) * sum;
  }
};

}  // namespace loops
}  // namespace ff::nufft
