// Holography in float64, straight from its formulas, and pictures written as other programs would.
#pragma once

#include <complex>

#include "tests/support/files.hpp"

namespace ff::test {

using Wave = std::vector<std::complex<double>>;

Wave wave_of(const Values& pairs);
Values pairs_of(const Wave& wave);

/// In place on a plane [row, column], unnormalised.
void fourier_transform(Wave& plane, const Shape& shape, int sign);

/// crop(IFFT2(filter FFT2(pad(field)))). The filter takes fy and fx in cycles per pixel.
Wave filtered(const Wave& field, const Shape& shape, const Shape& padded,
              const std::function<std::complex<double>(double, double)>& filter);

struct Travel {
  double wavelength;
  double z;
  double pitch_y;
  double pitch_x;
  bool physical;  ///< band-limited, and without the carrier
};

Wave propagated(const Wave& field, const Shape& shape, const Shape& padded, const Travel& travel);

/// Arrays [..., y, x] with their rows in the other order. `row` counts a row's values.
Values rows_reversed(const Values& values, Index rows, Index row);

double correlation(const Values& a, const Values& b);

/// Pictures [..., y, x] without that many pixels at each edge.
Values without_edges(const Values& pictures, const Shape& size, Index edge);

/// In dB, of the intensities' roots after one fitted scale, with a peak of 1.
double amplitude_psnr(const Values& shown, const Values& wanted);

Array<Complex> field_on(Device device, const Values& pairs, const Shape& shape);

/// Levels [row, column, channel] with 1 to 4 channels.
struct Picture {
  Index height;
  Index width;
  Index channels;
  int bits;
  std::vector<int> levels;
};

Picture noise_picture(Index height, Index width, Index channels, int bits, std::uint64_t seed);

/// With a palette of RGB triples, the picture's one channel holds indices.
void save_png(const Path& path, const Picture& picture, bool interlaced = false,
              const std::vector<std::uint8_t>& palette = {});
void save_bmp(const Path& path, const Picture& picture, bool top_down = false,
              const std::vector<std::uint8_t>& palette = {});
void save_jpeg(const Path& path, const Picture& picture, int orientation = 1);

struct TiffForm {
  const char* mode = "wl";  ///< libtiff's
  bool planar = false;
  bool jpeg = false;      ///< in place of LZW
  bool inverted = false;  ///< 0 is white
};

void save_tiff(const Path& path, const Picture& picture, TiffForm form = {},
               const std::vector<std::uint8_t>& palette = {});

/// A folder of PNG views, ROW_COLUMN.png. Returns them row by row.
std::vector<Picture> save_noise_views(const Path& folder, const Shape& grid, const Shape& size);

}  // namespace ff::test
