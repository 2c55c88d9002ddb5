#include "kernels/emc/background.hpp"

#include "kernels/core/rows.hpp"

namespace ff::emc {

void take_slices(Slicer slicer, SliceForm form, const View<const Hypothesis>& hypotheses,
                 Index good, Index pixels, bool free_scales, const View<float>& slices,
                 const View<double>& totals) {
  for_each_row(totals.device(), hypotheses.size(),
               loops::TakeSlice{slicer, form, hypotheses.data(), static_cast<int>(good),
                                static_cast<int>(pixels), free_scales, slices.data(),
                                padded(pixels), totals.data()});
}

void LevelSlices::mix(SliceForm form, const View<const Moments>& moments,
                      const RoundedMatrix& logarithms, const RoundedMatrix* shares,
                      const View<float>& sums, float ratio) const {
  for_each_row(
      logarithms.device, logarithms.rows,
      loops::MixSlice{slices.data(), slices.extent(1), slices.extent(0), static_cast<int>(pixels),
                      mixture, form, moments.data(), static_cast<int>(moments.size()), logarithms,
                      shares != nullptr ? *shares : logarithms, shares != nullptr, sums.data(),
                      ratio});
}

void LevelSlices::keep_signal(const View<float>& sums) const {
  for_each_row(sums.device(), slices.extent(0),
               loops::KeepSignal{slices.data(), slices.extent(1), static_cast<int>(pixels), mixture,
                                 sums.data()});
}

void sum_row_products(const View<const float>& a, const View<const float>& b,
                      const View<double>& sums) {
  for_each_row(sums.device(), sums.size(),
               loops::RowProduct{a.data(), b.data(), a.extent(1), sums.data()});
}

}  // namespace ff::emc
