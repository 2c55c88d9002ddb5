// One pass of 1-D FFTs along an axis of a grid [slow, middle, fast, lane], in place.
//
// Before its transform, a line holds only its pixels, at its first places; the zeros between them
// are never stored. So a pass also skips every line that is zero throughout.
#pragma once

#include <memory>

#include "kernels/core/complex.hpp"
#include "kernels/mri/nufft/grid.hpp"

namespace ff::nufft {

/// Some lanes of the pixels x, x + step and so on, in one line of an image.
struct PixelRun {
  int line;
  float deapodization;  ///< the line's
  int x;
  int step;
  int first_coil;
  int coil_batch;
};

/// The images that a pass along the fast axis reads or writes, in place of the lines' pixels.
/// Lane c is maps[c] times the one image, or image c where there are no maps, times a taper.
struct ImageSide {
  Cx* image = nullptr;
  const Cx* maps = nullptr;
  int coils = 0;
  bool accumulate = false;  ///< add to the one image
  Sides pixels{};
  const float* deapodization = nullptr;  ///< for the slow, the middle and then the fast axis

  /// The part that a line's pixels share.
  [[nodiscard]] FF_HD float deapodization_of_line(int line) const {
    return deapodization[line / pixels.middle] * deapodization[pixels.slow + line % pixels.middle];
  }

  [[nodiscard]] FF_HD float deapodization_at(float of_line, int x) const {
    return of_line * deapodization[pixels.slow + pixels.middle + x];
  }

  /// Fills a run's lanes; coils_at(x) points to those of pixel x. The loads for `Pixels` pixels and
  /// `Coils` lanes are on their way at once.
  template <int Pixels, int Coils, class CoilsAt>
  FF_HD void load(const PixelRun& run, CoilsAt coils_at) const {
    const Index start = Index{run.line} * pixels.fast;
    Cx factors[Pixels] = {};
    each_pixel<Pixels>(run, [&](int p, int x) {
      factors[p] =
          deapodization_at(run.deapodization, x) * (maps == nullptr ? Cx{1, 0} : image[start + x]);
    });
    for (int done = 0; done < run.coil_batch; done += Coils) {
      Cx values[Pixels][Coils] = {};
      fetch(maps == nullptr ? image : maps, run, done, values);
      each_pixel<Pixels>(run, [&](int p, int x) {
        for (int i = 0; i < Coils; ++i) {
          if (done + i < run.coil_batch) coils_at(x)[done + i] = factors[p] * values[p][i];
        }
      });
    }
  }

  /// The adjoint of load.
  template <int Pixels, int Coils, class CoilsAt>
  FF_HD void store(const PixelRun& run, CoilsAt coils_at) const {
    Cx* const line = image + Index{run.line} * pixels.fast;
    if (maps == nullptr) {
      return each_pixel<Pixels>(run, [&](int, int x) {
        for (int i = 0; i < run.coil_batch && run.first_coil + i < coils; ++i) {
          line[(run.first_coil + i) * pixels.count() + x] =
              deapodization_at(run.deapodization, x) * coils_at(x)[i];
        }
      });
    }
    Cx sums[Pixels] = {};
    for (int done = 0; done < run.coil_batch; done += Coils) {
      Cx values[Pixels][Coils] = {};
      fetch(maps, run, done, values);
      each_pixel<Pixels>(run, [&](int p, int x) {
        for (int i = 0; i < Coils; ++i) {
          if (done + i < run.coil_batch) sums[p] += conj(values[p][i]) * coils_at(x)[done + i];
        }
      });
    }
    each_pixel<Pixels>(run, [&](int p, int x) {
      sums[p] = deapodization_at(run.deapodization, x) * sums[p] +
                (accumulate || run.first_coil > 0 ? line[x] : Cx{});
    });
    each_pixel<Pixels>(run, [&](int p, int x) { line[x] = sums[p]; });
  }

 private:
  template <int Pixels, class Visit>
  FF_HD void each_pixel(const PixelRun& run, Visit visit) const {
    for (int p = 0; p < Pixels; ++p) {
      if (run.x + p * run.step < pixels.fast) visit(p, run.x + p * run.step);
    }
  }

  /// From an array [coil, voxel], for the run's lanes from `done` on that have a coil.
  template <int Pixels, int Coils>
  FF_HD void fetch(const Cx* array, const PixelRun& run, int done,
                   Cx (&values)[Pixels][Coils]) const {
    const int coil = run.first_coil + done;
    const Cx* const line = array + Index{run.line} * pixels.fast;
    each_pixel<Pixels>(run, [&](int p, int x) {
      for (int i = 0; i < Coils; ++i) {
        if (done + i < run.coil_batch && coil + i < coils)
          values[p][i] = line[(coil + i) * pixels.count() + x];
      }
    });
  }
};

/// The lines along one axis. They come in bundles of `stride` that lie side by side in memory.
struct Lines {
  int length;
  int pixels;
  int coil_batch;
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
