#include "kernels/tomo/line_integrals.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::tomo {

FrameMean::FrameMean(const Shape& frame, Device device)
    : sums_(zeros<double>(frame, device)), counts_(zeros<float>(frame, device)) {}

void FrameMean::add(const View<const float>& frames) {
  ensure(frames.size() == frames.extent(0) * sums_.size(), "frames must have one size");
  for_each(sums_.device(), sums_.size(),
           loops::AddFrames{frames.data(), frames.extent(0), sums_.size(), sums_.data(),
                            counts_.data()});
}

Array<float> FrameMean::result() const {
  Array<float> means(sums_.shape(), sums_.device());
  for_each(means.device(), means.size(),
           loops::DivideSums{sums_.data(), counts_.data(), means.data()});
  return means;
}

Index to_line_integrals(const FlatField& field, const View<float>& frames) {
  const Shape frame{frames.extent(1), frames.extent(2)};
  ensure(field.dark.shape() == frame && field.flat.shape() == frame,
         "flats and darks must have the frames' shape");
  return static_cast<Index>(
      sum_over(frames.device(), frames.size(),
               loops::LineIntegral{field.dark.data(), field.flat.data(), field.flat.size(),
                                   field.least_transmission, frames.data()}));
}

Index count_non_finite(const View<const float>& values) {
  return static_cast<Index>(
      sum_over(values.device(), values.size(), loops::IsNonFinite{values.data()}));
}

Index bridge_non_finite(const View<float>& frames) {
  const Index columns = frames.shape().back();
  return static_cast<Index>(
      sum_over(frames.device(), frames.size() / columns, loops::BridgeRow{frames.data(), columns}));
}

}  // namespace ff::tomo
