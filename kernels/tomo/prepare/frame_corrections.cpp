#include "kernels/tomo/prepare/frame_corrections.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/core/rows.hpp"

namespace ff::tomo {

Index remove_zingers(float threshold, const View<const float>& frames, const View<float>& result,
                     Counted counted) {
  ensure(frames.shape() == result.shape(), "a copy needs arrays of equal shape");
  return static_cast<Index>(
      sum_over(frames.device(), frames.size(),
               loops::ReplaceZinger{frames.data(), frames.extent(1), frames.extent(2), threshold,
                                    counted, result.data()}));
}

void remove_drift(AirColumns air, const View<float>& frames) {
  ensure(air.left + air.right <= frames.extent(2), "air columns must lie on the detector");
  for_each_row(frames.device(), frames.extent(0) * frames.extent(1),
               loops::DivideByAir{air, frames.extent(2), frames.data()});
}

void bin_frames(const View<const float>& frames, Index first_row, Index bin_rows, Index bin_columns,
                const View<float>& result) {
  const Index columns = frames.extent(2);
  ensure(result.extent(0) == frames.extent(0) &&
             first_row + result.extent(1) * bin_rows <= frames.extent(1) &&
             result.extent(2) * bin_columns <= columns,
         "bins must lie in their frames");
  for_each(
      result.device(), result.size(),
      loops::BinPixel{frames.data() + first_row * columns, frames.extent(1) * columns, columns,
                      bin_rows, bin_columns, result.extent(1), result.extent(2), result.data()});
}

double sum_of_roughness(const View<const float>& frames) {
  return sum_over(frames.device(), frames.size(),
                  loops::Roughness{frames.data(), frames.extent(2)});
}

}  // namespace ff::tomo
