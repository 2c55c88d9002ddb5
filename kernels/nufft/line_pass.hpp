// One pass of 1-D FFTs along an axis of a grid [slow, middle, fast, lane], in place.
//
// Before its transform, a line holds only its pixels, at its first places; the zeros between them
// are never stored. So a pass also skips every line that is zero throughout.
#pragma once

#include <memory>

#include "kernels/core/complex.hpp"
#include "kernels/nufft/grid.hpp"

namespace ff::nufft {

/// The images that a pass along the fast axis reads or writes, in place of the lines' pixels.
/// Lane c is maps[c] times the one image, or image c where there are no maps, times a taper.
struct ImageSide {
  Cx* image = nullptr;
  const Cx* maps = nullptr;
  int coils = 0;
  bool accumulate = false;  ///< add to the one image
  Sides pixels{};
  const float* taper = nullptr;  ///< for the slow, the middle and then the fast axis

  /// The part that a line's pixels share.
  [[nodiscard]] FF_HD float taper_of(int line) const {
    return taper[line / pixels.middle] * taper[pixels.slow + line % pixels.middle];
  }

  [[nodiscard]] FF_HD float taper_at(float of_line, int x) const {
    return of_line * taper[pixels.slow + pixels.middle + x];
  }

  /// Fills `count` lanes, from `first` on, of pixel x of a line.
  FF_HD void load(int line, float of_line, int x, int first, int count, Cx* lanes) const {
    const Index voxel = Index{line} * pixels.fast + x;
    const Cx factor = taper_at(of_line, x) * (maps == nullptr ? Cx{1, 0} : image[voxel]);
    const Cx* const source = (maps == nullptr ? image : maps) + voxel;
#ifdef __CUDA_ARCH__
    constexpr int together = 16;  // loads that are on their way at once
#else
    constexpr int together = 4;
#endif
    for (int i = 0; i < count; i += together) {
      Cx values[together] = {};
      for (int j = 0; j < together; ++j) {
        if (i + j < count && first + i + j < coils) {
          values[j] = source[(first + i + j) * pixels.count()];
        }
      }
      for (int j = 0; j < together; ++j) {
        if (i + j < count) lanes[i + j] = factor * values[j];
      }
    }
  }

  /// The adjoint of load.
  FF_HD void store(int line, float of_line, int x, int first, int count, const Cx* lanes) const {
    const Index voxel = Index{line} * pixels.fast + x;
    const float factor = taper_at(of_line, x);
    const int used = count < coils - first ? count : coils - first;
    Cx sum{};
    if (maps == nullptr) {
      for (int i = 0; i < used; ++i)
        image[(first + i) * pixels.count() + voxel] = factor * lanes[i];
      return;
    }
    for (int i = 0; i < used; ++i)
      sum += conj(maps[(first + i) * pixels.count() + voxel]) * lanes[i];
    image[voxel] = accumulate || first > 0 ? image[voxel] + factor * sum : factor * sum;
  }
};

/// The lines along one axis. They come in bundles of `stride` that lie side by side in memory.
struct Lines {
  int length;
  int pixels;
  int lanes;
  unsigned stride;
  unsigned count;
  unsigned bundles_used;  ///< of every `bundles_stored`
  unsigned bundles_stored;

  [[nodiscard]] FF_HD Index offset_of(unsigned line) const {
    const unsigned bundle = line / stride;
    const Index stored = Index{bundle / bundles_used} * bundles_stored + bundle % bundles_used;
    return stored * length * stride + line % stride;
  }

  /// Pixel i lies at i - floor(pixels / 2), modulo the length.
  [[nodiscard]] FF_HD int place_of(int pixel) const {
    const int place = pixel - pixels / 2;
    return place < 0 ? place + length : place;
  }

  /// The reverse. It is `pixels` or more where a zero lies.
  [[nodiscard]] FF_HD int pixel_at(int place) const {
    const int pixel = place + pixels / 2;
    return pixel < length ? pixel : pixel - length;
  }
};

enum class Direction : std::uint8_t {
  forward,   ///< pixels to frequencies, with the sign -1
  inverse,   ///< frequencies to pixels, unnormalised
  filtered,  ///< forward, times a filter, and inverse
};

struct Pass {
  Direction direction;
  Cx* grid;
  ImageSide images{};
  const float* filter = nullptr;  ///< [line / lanes, frequency]
};

class LineFft {
 public:
  virtual ~LineFft() = default;
  virtual void run(const Pass& pass) const = 0;
};

std::unique_ptr<LineFft> plan_line_fft(Device device, const Lines& lines);
std::unique_ptr<LineFft> plan_line_fft(Cuda, const Lines& lines);

}  // namespace ff::nufft
