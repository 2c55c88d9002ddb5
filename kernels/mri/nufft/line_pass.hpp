// One pass of 1-D FFTs along an axis of a grid [slow, middle, fast, coil], in place. A line is the
// values of one coil along that axis.
//
// Before its transform, a line holds only the image's pixels, packed at its start. The zero padding
// is never stored, and lines that would be all zeros are skipped.
#pragma once

#include <memory>

#include "kernels/core/complex.hpp"
#include "kernels/fft/fft.hpp"
#include "kernels/mri/nufft/grid.hpp"

namespace ff::nufft {

struct ImageLine {
  int frame;
  int number;           ///< within the frame
  float deapodization;  ///< the factor of it that all the line's pixels share
};

/// The pixels x, x + step and so on of one line of an image, for `coil_batch` coils from
/// `first_coil` on.
struct PixelRun {
  ImageLine line;
  int x;
  int step;
  int first_coil;
  int coil_batch;
};

/// The images that a pass along the fast axis reads or writes, in place of the grid's pixels. Coil
/// c's values are the sum of maps[c, m] image[m] over the sets m, or image c if there are no maps,
/// times the deapodization. With maps, the images may be several frames, whose lines follow on.
struct ImageSide {
  Cx* image = nullptr;
  const Cx* maps = nullptr;
  int coils = 0;
  int sets = 1;
  bool accumulate = false;  ///< add to the sets' images
  Sides pixels{};
  const float* deapodization = nullptr;  ///< for the slow, the middle and then the fast axis

  [[nodiscard]] FF_HD ImageLine line_at(int line) const {
    const int frame = line / (pixels.slow * pixels.middle);
    const int number = line - frame * pixels.slow * pixels.middle;
    return {frame, number,
            deapodization[number / pixels.middle] *
                deapodization[pixels.slow + number % pixels.middle]};
  }

  [[nodiscard]] FF_HD float deapodization_at(float of_line, int x) const {
    return of_line * deapodization[pixels.slow + pixels.middle + x];
  }

  /// Writes a run's values for each coil to coils_at(x), for each pixel x. The loads of `Pixels`
  /// pixels and `Coils` coils are in flight together.
  template <int Pixels, int Coils, class CoilsAt>
  FF_HD void load(const PixelRun& run, CoilsAt coils_at) const {
    load_set<Pixels, Coils, false>(run, 0, coils_at);
    for (int set = 1; set < sets; ++set)
      load_set<Pixels, Coils, true>(run, set * pixels.count(), coils_at);
  }

  /// The adjoint of load.
  template <int Pixels, int Coils, class CoilsAt>
  FF_HD void store(const PixelRun& run, CoilsAt coils_at) const {
    if (maps != nullptr) {
      for (int set = 0; set < sets; ++set)
        store_set<Pixels, Coils>(run, set * pixels.count(), coils_at);
      return;
    }
    Cx* const line = image + Index{run.line.number} * pixels.fast;
    each_pixel<Pixels>(run, [&](int, int x) {
      for (int i = 0; i < run.coil_batch && run.first_coil + i < coils; ++i) {
        line[(run.first_coil + i) * pixels.count() + x] =
            deapodization_at(run.line.deapodization, x) * coils_at(x)[i];
      }
    });
  }

 private:
  [[nodiscard]] FF_HD Cx* frame_of(const PixelRun& run) const {
    return image + Index{run.line.frame} * sets * pixels.count();
  }

  /// For the set that starts at voxel `set_start`, as is the next.
  template <int Pixels, int Coils, bool Add, class CoilsAt>
  FF_HD void load_set(const PixelRun& run, Index set_start, CoilsAt coils_at) const {
    const Index start = set_start + Index{run.line.number} * pixels.fast;
    const Cx* const line = frame_of(run) + start;
    Cx factors[Pixels] = {};
    each_pixel<Pixels>(run, [&](int p, int x) {
      factors[p] =
          deapodization_at(run.line.deapodization, x) * (maps == nullptr ? Cx{1, 0} : line[x]);
    });
    for (int done = 0; done < run.coil_batch; done += Coils) {
      Cx values[Pixels][Coils] = {};
      fetch((maps == nullptr ? image : maps) + start, run, done, values);
      each_pixel<Pixels>(run, [&](int p, int x) {
        for (int i = 0; i < Coils; ++i) {
          if (done + i >= run.coil_batch) continue;
          Cx& seen = coils_at(x)[done + i];
          seen = Add ? seen + factors[p] * values[p][i] : factors[p] * values[p][i];
        }
      });
    }
  }

  template <int Pixels, int Coils, class CoilsAt>
  FF_HD void store_set(const PixelRun& run, Index set_start, CoilsAt coils_at) const {
    const Index start = set_start + Index{run.line.number} * pixels.fast;
    Cx* const line = frame_of(run) + start;
    Cx sums[Pixels] = {};
    for (int done = 0; done < run.coil_batch; done += Coils) {
      Cx values[Pixels][Coils] = {};
      fetch(maps + start, run, done, values);
      each_pixel<Pixels>(run, [&](int p, int x) {
        for (int i = 0; i < Coils; ++i) {
          if (done + i < run.coil_batch) sums[p] += conj(values[p][i]) * coils_at(x)[done + i];
        }
      });
    }
    each_pixel<Pixels>(run, [&](int p, int x) {
      sums[p] = deapodization_at(run.line.deapodization, x) * sums[p] +
                (accumulate || run.first_coil > 0 ? line[x] : Cx{});
    });
    each_pixel<Pixels>(run, [&](int p, int x) { line[x] = sums[p]; });
  }

  template <int Pixels, class Visit>
  FF_HD void each_pixel(const PixelRun& run, Visit visit) const {
    for (int p = 0; p < Pixels; ++p) {
      if (run.x + p * run.step < pixels.fast) visit(p, run.x + p * run.step);
    }
  }

  /// Loads from an array [coil, set, voxel], given the run's line in its first coil, for up to
  /// `Coils` of the run's coils from `done` on. It skips the batch's padding.
  template <int Pixels, int Coils>
  FF_HD void fetch(const Cx* line, const PixelRun& run, int done,
                   Cx (&values)[Pixels][Coils]) const {
    const int coil = run.first_coil + done;
    const Index coil_values = sets * pixels.count();
    each_pixel<Pixels>(run, [&](int p, int x) {
      for (int i = 0; i < Coils; ++i) {
        if (done + i < run.coil_batch && coil + i < coils)
          values[p][i] = line[(coil + i) * coil_values + x];
      }
    });
  }
};

/// The lines along one axis. A line's values lie `stride` apart, so `stride` consecutive lines are
/// interleaved in memory, and form a bundle.
struct Lines {
  int length;
  int pixels;
  int coil_batch;
  unsigned stride;
  unsigned count;
  unsigned bundles_used;  ///< of every `bundles_stored`; the rest are zero padding, and skipped
  unsigned bundles_stored;
  int places_stored;  ///< from one stored bundle to the next

  [[nodiscard]] FF_HD Index offset_of(unsigned line) const {
    const unsigned bundle = line / stride;
    const Index stored = Index{bundle / bundles_used} * bundles_stored + bundle % bundles_used;
    return stored * places_stored * stride + line % stride;
  }

  /// Pixel i lies at i - floor(pixels / 2), modulo the length.
  [[nodiscard]] FF_HD int place_of(int pixel) const {
    const int place = pixel - pixels / 2;
    return place < 0 ? place + length : place;
  }

  /// The inverse of place_of. It is `pixels` or more in the zero padding.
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
  const float* filter = nullptr;  ///< [line / coil_batch, frequency]

  /// [line / coil_batch], or null. Where it is 0, so is the filter, and the pass may skip the line.
  const float* line_gains = nullptr;

  [[nodiscard]] FF_HD bool may_skip(const Lines& lines, unsigned begin, unsigned end) const {
    if (line_gains == nullptr) return false;
    for (unsigned i = begin / lines.coil_batch; i * lines.coil_batch < end; ++i) {
      if (line_gains[i] != 0) return false;
    }
    return true;
  }
};

class LineFft {
 public:
  virtual ~LineFft() = default;
  virtual void run(const Pass& pass) const = 0;
};

std::unique_ptr<LineFft> plan_line_fft(Device device, const Lines& lines);
std::unique_ptr<LineFft> plan_line_fft(Cuda, const Lines& lines);

/// Whether the GPU's own kernel takes lines of that length, as it does those of any oversampled
/// grid.
constexpr bool suits_tiles(int length) {
  return length >= widest_kernel && length % 2 == 0 && is_smooth(length);
}

/// For other lengths, through cuFFT and a buffer of at most `line_buffer_values`.
std::unique_ptr<LineFft> plan_buffered_line_fft(Cuda, const Lines& lines);
constexpr Index line_buffer_values = Index{1} << 20;

}  // namespace ff::nufft
