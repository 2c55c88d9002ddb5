// The angular spectrum's transfer function, T = exp(2 pi i z sqrt(1 / lambda^2 - fx^2 - fy^2)), for
// a distance z, a wavelength lambda and spatial frequencies fx and fy.
//
// Let s = lambda^2 (fx^2 + fy^2), the squared sine of a plane wave's angle.
// With q = s / (1 + sqrt(1 - s)), T's phase in turns of 2 pi is exactly
//   z / lambda - (z / lambda) s / 2 - (z / lambda) q^2 / 2.
// The first two terms come to hundreds of turns or more, but separate into a sum over the axes, so
// tables hold them, reduced modulo 1 in float64. The last is under one turn for usual displays, so
// float32 will do.
#pragma once

#include <limits>

#include "kernels/core/complex.hpp"

namespace ff::holo {

/// Keeps the frequencies at which ((f - centre) / radius)^2, summed over both axes, is at most 1.
struct Window {
  double centre = 0;  ///< in cycles per pixel, as is the radius
  double radius = std::numeric_limits<double>::infinity();
  bool wraps = false;  ///< around the Nyquist frequency
};

struct TransferAxis {
  double pitch = 1;
  Window window{};
};

/// Lengths are in metres. T is 0 for evanescent waves. With a wavelength of 0 it is the window
/// alone.
struct Transfer {
  double wavelength = 0;
  double distance = 0;
  TransferAxis down{};
  TransferAxis across{};
  bool carrier = false;  ///< keep the constant phase z / lambda

  /// Drops light that moves sideways by more than half the padded plane, where T would alias
  /// (Matsushima and Shimobaba, Opt. Express 17, 19662, 2009).
  bool band_limit = false;

  double aperture = 1;  ///< passes up to half that many cycles per pixel, along each axis

  [[nodiscard]] FF_HD double waves() const { return wavelength == 0 ? 0 : distance / wavelength; }
};

/// What one frequency of one axis adds to T.
struct alignas(16) AxisTerm {
  float sine_squared;          ///< (lambda f)^2
  float turns;                 ///< this axis's part of the first two terms of the phase, modulo 1
  float least_cosine_squared;  ///< of the whole angle, for the band limit
  float window;                ///< ((f - centre) / radius)^2
};

/// `bin` runs from 0 to length - 1, with the upper half negative.
FF_HD inline AxisTerm axis_term(const Transfer& transfer, bool down, int bin, int length) {
  const TransferAxis axis = down ? transfer.down : transfer.across;
  const double cycles = (2 * bin < length ? bin : bin - length) / static_cast<double>(length);
  const double sine = transfer.wavelength * cycles / axis.pitch;
  const double carrier = transfer.carrier && down ? transfer.waves() : 0;
  const double turns = carrier - std::rint(carrier) - transfer.waves() * sine * sine / 2;
  const double reach = sine * 2 * transfer.distance / (length * axis.pitch);
  const double offset = cycles - axis.window.centre;
  const double outward =
      (offset - (axis.window.wraps ? std::rint(offset) : 0)) / axis.window.radius;
  return {static_cast<float>(sine * sine), static_cast<float>(turns - std::rint(turns)),
          static_cast<float>(transfer.band_limit ? reach * reach : 0),
          static_cast<float>(2 * std::abs(cycles) <= transfer.aperture ? outward * outward : 2)};
}

/// T, times the scale of the inverse transform.
struct TransferTables {
  const AxisTerm* down;
  const AxisTerm* across;
  float bend;  ///< -z / (2 lambda)
  float scale;

  /// Where it has terms, T is the sum of these products instead: see transfer_series.hpp.
  struct Series {
    const Cx* down;
    const Cx* across;
    int terms;
    int pitch;  ///< between the terms
  } series{};

  [[nodiscard]] FF_HD Cx at(AxisTerm y, AxisTerm x) const {
    const float s = y.sine_squared + x.sine_squared;
    const float cosine_squared = 1 - s;
    const float positive = fabsf(cosine_squared);
#ifdef __CUDA_ARCH__
    // The intrinsics would spend as much again on guarding against subnormal numbers.
    float cosine = 0;
    float inverse = 0;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(cosine) : "f"(positive));
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(1 + cosine));
    const float q = s * inverse;
#else
    const float q = s / (1 + sqrtf(positive));
#endif
    float gain = y.window + x.window <= 1 ? scale : 0;
    gain = cosine_squared >= y.least_cosine_squared ? gain : 0;
    gain = cosine_squared >= x.least_cosine_squared ? gain : 0;
    return gain * quick_turn(y.turns + x.turns + bend * q * q);
  }
};

/// Fills `terms` for the frequency bins of a padded plane's columns and then its rows.
TransferTables tabulate_transfer(const Transfer& transfer, const Shape& padded,
                                 const View<const int>& bins, const View<AxisTerm>& terms);

namespace loops {

/// Both axes in one list, `down` first. `bins` gives the order in which a back end keeps them.
struct AxisTerms {
  Transfer transfer;
  int rows;
  int columns;
  const int* bins;
  AxisTerm* terms;
  FF_HD void operator()(Index i) const {
    terms[i] = axis_term(transfer, i < rows, bins[i], i < rows ? rows : columns);
  }
};

}  // namespace loops
}  // namespace ff::holo
