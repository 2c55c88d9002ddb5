#include "kernels/tomo/prepare/line_integrals.hpp"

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

void to_transmission(const View<const float>& dark, const View<const float>& flat,
                     const View<float>& frames) {
  const Shape frame{frames.extent(1), frames.extent(2)};
  ensure(dark.shape() == frame && flat.shape() == frame,
         "flats and darks must have the frames' shape");
  for_each(frames.device(), frames.size(),
           loops::Transmission{dark.data(), flat.data(), flat.size(), frames.data()});
}

Index to_line_integrals(float least_transmission, const View<float>& frames, Counted counted) {
  return static_cast<Index>(
      sum_over(frames.device(), frames.size(),
               loops::LineIntegral{least_transmission, counted, frames.data()}));
}

void apply_cubic(Cubic polynomial, const View<float>& frames) {
  for_each(frames.device(), frames.size(), loops::ApplyCubic{polynomial, frames.data()});
}

Index count_non_finite(const View<const float>& frames, Counted counted) {
  return static_cast<Index>(
      sum_over(frames.device(), frames.size(), loops::IsNonFinite{frames.data(), counted}));
}

Index bridge_non_finite(float air, const View<float>& frames, Counted counted) {
  const Index columns = frames.shape().back();
  return static_cast<Index>(sum_over(frames.device(), frames.size() / columns,
                                     loops::BridgeRow{air, counted, frames.data(), columns}));
}

}  // namespace ff::tomo
