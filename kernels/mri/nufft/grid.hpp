// The oversampled grid of a non-uniform FFT, and its Kaiser-Bessel kernel. The grid's points are
// called cells, and the image's pixels.
#pragma once

#include <bit>
#include <vector>

#include "kernels/core/backend.hpp"
#include "kernels/core/shape.hpp"

namespace ff::nufft {

/// A position in k-space, in cycles per pixel.
struct KPoint {
  double x;
  double y;
  double z;

  bool operator==(const KPoint&) const = default;
};

/// Lengths along three axes in memory order. These are z, y, x for a volume, and y, 1, x for a
/// single slice: gridding walks along the slow axis, so that must not be the missing one.
struct Sides {
  int slow;
  int middle;
  int fast;

  [[nodiscard]] FF_HD Index count() const { return Index{slow} * middle * fast; }
  bool operator==(const Sides&) const = default;
};

/// For an image [z, y, x].
Sides sides_of(const Shape& image);

/// A coil batch is the coils that one grid holds side by side in each cell. This is the number of
/// values in a cell, which the CPU pads to a power of two for its SIMD vectors.
inline int padded_coil_batch(Device device, Index coils) {
  const auto count = static_cast<unsigned>(coils);
  return static_cast<int>(device == Device::cpu ? std::bit_ceil(count) : count);
}

constexpr int longest_image_side = 2048;
constexpr int most_cells = 2 * longest_image_side;  ///< along an axis
constexpr int narrowest_kernel = 2;
constexpr int widest_kernel = 8;

/// The cells along each axis for an oversampling of at least `factor`: even, no fewer than the
/// widest kernel, and with no prime factor above 5. A slice's middle axis keeps its one cell.
Sides cells_for(const Shape& image, double factor);

/// I0(beta sqrt(1 - z^2)) / I0(beta), where z runs from -1 to 1 across the width. It is evaluated
/// as a power series in 1 - z^2, whose terms are all positive, so nothing cancels in float32.
struct KaiserBessel {
  static constexpr int most_terms = 2 * widest_kernel + 8;

  int width;
  float terms[most_terms];

  /// At `distance` cells from the start of the footprint, from 0 to the width.
  template <int Width>
  [[nodiscard]] FF_HD float at(float distance) const {
    const float room = distance * (Width - distance) * (4.0F / (Width * Width));
    float sum = 0;
    for (int k = 2 * Width + 7; k >= 0; --k) sum = sum * room + terms[k];  // the rest is under 1e-8
    return sum;
  }
};

class Grid {
 public:
  Grid(const Shape& image, double oversampling, int width);

  /// The fastest grid whose error, at that many samples, is within the tolerance.
  static Grid for_tolerance(const Shape& image, Index samples, double tolerance);

  /// For Cartesian samples, which lie at whole multiples of 1 / side. It has a cell for each pixel,
  /// and a sample touches one cell, so the transform is a plain FFT.
  static Grid lattice(const Shape& image) { return Grid(image); }
  [[nodiscard]] bool is_lattice() const { return width_ == 1; }

  [[nodiscard]] const Shape& image() const { return image_; }
  [[nodiscard]] Sides pixels() const { return sides_of(image_); }
  [[nodiscard]] Sides cells() const { return cells_; }
  [[nodiscard]] int dimensions() const { return image_[0] == 1 ? 2 : 3; }
  [[nodiscard]] int width() const { return width_; }

  /// The least oversampling of any axis.
  [[nodiscard]] double oversampling() const { return oversampling_; }

  [[nodiscard]] KaiserBessel kernel() const;

  /// The kernel's Fourier transform, at a frequency in cycles per cell.
  [[nodiscard]] double apodization(double frequency) const;

  /// An estimate of the largest relative error in any one pixel's contribution to any one sample,
  /// from aliasing and rounding.
  [[nodiscard]] double error() const;

 private:
  explicit Grid(const Shape& image) : image_(image), cells_(sides_of(image)) {}

  Shape image_;
  Sides cells_;
  int width_ = 1;
  double oversampling_ = 1;
  double beta_ = 0;
  double peak_ = 1;  ///< I0(beta)
};

}  // namespace ff::nufft
