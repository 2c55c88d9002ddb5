#include "kernels/tomo/prepare/paganin.hpp"

#include <cmath>
#include <numbers>

#include "kernels/core/elementwise.hpp"

namespace ff::tomo {
namespace {

/// The padding follows the filter's impulse response, whose decay length is sqrt(strength) / (2 pi)
/// pixels.
Shape padded_shape(PaganinStrength strength, Shape frames) {
  for (const std::size_t axis : {1, 2}) {
    const double decay = std::sqrt(axis == 1 ? strength.y : strength.x) / (2 * std::numbers::pi);
    const auto reach = static_cast<Index>(std::min(10 * decay, 1e9)) + 16;
    if (frames[axis] > 1)
      frames[axis] =
          smooth_length(frames[axis] + 2 * std::min(reach, std::max<Index>(frames[axis], 256)), 2);
  }
  return frames;
}

}  // namespace

PaganinFilter::PaganinFilter(PaganinStrength strength, const Shape& frames, Device device)
    : strength_(strength),
      padded_(padded_shape(strength, frames), device),
      spectra_({frames[0], padded_.extent(1), padded_.extent(2) / 2 + 1}, device),
      fft_(plan_real_fft(padded_, spectra_)) {}

Index PaganinFilter::bytes(PaganinStrength strength, const Shape& frames) {
  constexpr Index buffers = 3;  // the frames, their spectra and the transform's work area
  return buffers * element_count(padded_shape(strength, frames)) * Index{sizeof(float)};
}

void PaganinFilter::apply(const View<float>& frames) const {
  ensure(frames.extent(0) <= padded_.extent(0), "the frames must fit the filter's buffers");
  const loops::PaddedFrames both{frames.extent(0),  frames.extent(1),  frames.extent(2),
                                 padded_.extent(1), padded_.extent(2), frames.data(),
                                 padded_.data()};
  for_each(frames.device(), padded_.size(), loops::PadFrames{both});
  fft_->forward();
  for_each(frames.device(), spectra_.size(),
           loops::DampFrequency{strength_, both.height, both.width, as_floats(spectra_).data()});
  fft_->inverse();
  for_each(frames.device(), frames.size(), loops::CropFrames{both});
}

}  // namespace ff::tomo
