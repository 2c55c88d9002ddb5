// Phase retrieval for one material (Paganin et al., Journal of Microscopy 206, 33, 2002).
#pragma once

#include "kernels/fft/fft.hpp"

namespace ff::tomo {

/// pi wavelength distance (delta / beta) / side^2, with a pixel's side along y and along x.
struct PaganinStrength {
  float y;
  float x;
};

/// Divides the spectra of edge-padded frames by 1 + strength.x fx^2 + strength.y fy^2, with f in
/// cycles per pixel.
class PaganinFilter {
 public:
  /// For up to that many frames [view, row, column] at a time.
  PaganinFilter(PaganinStrength strength, const Shape& frames, Device device);

  static Index bytes(PaganinStrength strength, const Shape& frames);

  /// In place, on finite transmissions.
  void apply(const View<float>& frames) const;

 private:
  PaganinStrength strength_;
  Array<float> padded_;
  Array<Complex> spectra_;
  std::unique_ptr<RealFft> fft_;
};

namespace loops {

/// Each frame of rows x columns lies in the first corner of a periodic array of height x width.
struct PaddedFrames {
  Index count;
  Index rows;
  Index columns;
  Index height;
  Index width;
  float* frames;
  float* padded;
};

struct PadFrames {
  PaddedFrames of;

  FF_HD static Index nearest(Index place, Index length, Index period) {
    if (place < length) return place;
    return 2 * place < length + period ? length - 1 : 0;
  }

  FF_HD void operator()(Index i) const {
    const Index line = i / of.width;
    const Index frame = line / of.height;
    const Index row = nearest(line % of.height, of.rows, of.height);
    const Index column = nearest(i % of.width, of.columns, of.width);
    of.padded[i] = frame < of.count ? of.frames[(frame * of.rows + row) * of.columns + column] : 0;
  }
};

struct CropFrames {
  PaddedFrames of;
  FF_HD void operator()(Index i) const {
    const Index line = i / of.columns;
    of.frames[i] =
        of.padded[(line / of.rows * of.height + line % of.rows) * of.width + i % of.columns];
  }
};

/// One call per frequency. It also normalises the transform.
struct DampFrequency {
  PaganinStrength strength;
  Index height;
  Index width;
  float* spectra;
  FF_HD void operator()(Index i) const {
    const Index row = i / (width / 2 + 1) % height;
    const float fx = static_cast<float>(i % (width / 2 + 1)) / static_cast<float>(width);
    const float fy =
        static_cast<float>(2 * row < height ? row : height - row) / static_cast<float>(height);
    const float factor = 1 / ((1 + strength.x * fx * fx + strength.y * fy * fy) *
                              static_cast<float>(height * width));
    spectra[2 * i] *= factor;
    spectra[2 * i + 1] *= factor;
  }
};

}  // namespace loops
}  // namespace ff::tomo
