#include "kernels/emc/expand.hpp"

#include "kernels/core/rows.hpp"

namespace ff::emc {

void measure_pixels(Slicer slicer, SliceForm form, Mixture mixture,
                    const View<const Hypothesis>& hypotheses, const View<Moments>& moments) {
  for_each_row(moments.device(), moments.size(),
               loops::MeasurePixel{slicer, form, mixture, hypotheses.data(),
                                   static_cast<int>(hypotheses.size()), moments.data()});
}

void expand(Slicer slicer, SliceForm form, const View<const Hypothesis>& hypotheses,
            const View<const Moments>& moments, const RoundedMatrix& slices,
            const View<double>& totals) {
  for_each_row(slices.device, slices.rows / loops::Expand::together,
               loops::Expand{slicer, form, hypotheses.data(), hypotheses.size(), moments.data(),
                             static_cast<int>(moments.size()), slices, totals.data()});
}

}  // namespace ff::emc
