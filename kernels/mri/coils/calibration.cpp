#include "kernels/mri/coils/calibration.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::nufft {

void take_samples(const View<const Complex>& samples, const View<const Index>& numbers,
                  const View<Complex>& taken) {
  for_each(taken.device(), taken.size(), loops::TakeSample{cx(samples), numbers.data(), cx(taken)});
}

void gather_patches(const Patches& patches, const View<const Complex>& k_space,
                    const View<Complex>& matrix) {
  for_each(matrix.device(), matrix.size(), loops::GatherPatch{patches, cx(k_space), cx(matrix)});
}

void sum_lags(const Patches& patches, const View<const Complex>& projector, Index first_row,
              const View<Complex>& terms) {
  const Index block_rows = projector.extent(0) / patches.size.count();
  const Index coils = terms.extent(2);
  for_each(terms.device(), terms.extent(0) * block_rows * coils,
           loops::SumLag{patches, block_rows, terms.extent(1), coils, cx(projector),
                         cx(terms) + first_row * coils});
}

}  // namespace ff::nufft
