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

void sum_lags(const Patches& patches, const View<const Complex>& projector,
              const View<Complex>& terms) {
  for_each(terms.device(), terms.size(),
           loops::SumLag{patches, terms.extent(1), cx(projector), cx(terms)});
}

void top_eigenvectors(const View<const Complex>& matrices, const EigenvectorSearch& search,
                      const View<Complex>& work, Index first_voxel, const View<Complex>& maps) {
  const Index outputs = search.outputs.extent(0);
  if (outputs == 0) return;
  for_each(
      maps.device(), matrices.extent(0),
      loops::TopEigenvector{cx(matrices), matrices.extent(1), cx(search.start), cx(search.metric),
                            search.metric.extent(0), cx(search.outputs), outputs, search.crop,
                            cx(work), cx(maps) + first_voxel, maps.size() / outputs});
}

}  // namespace ff::nufft
