// The MRI operator on some of the coils, with no communication. Maps [coil, (set,) z, y, x] go with
// images [(set,) z, y, x], and each coil sees the sum over the sets. Without maps, images are
// [coil, z, y, x]. Samples are [coil, sample].
#pragma once

#include "kernels/core/array.hpp"

namespace ff::mri {

class Transform {
 public:
  virtual ~Transform() = default;

  virtual void forward(const View<const Complex>& images, const View<const Complex>& maps,
                       const View<Complex>& samples) const = 0;

  /// A^H (weights x samples). Weights are optional.
  virtual void adjoint(const View<const Complex>& samples, const View<const float>& weights,
                       const View<const Complex>& maps, const View<Complex>& images) const = 0;

  /// [z, y, x].
  [[nodiscard]] virtual const Shape& image() const = 0;
  [[nodiscard]] virtual Index samples() const = 0;
  [[nodiscard]] virtual Device device() const = 0;
};

/// A^H w A, for a transform A and its samples' weights w.
class NormalTransform {
 public:
  virtual ~NormalTransform() = default;

  virtual void apply(const View<const Complex>& from, const View<const Complex>& maps,
                     const View<Complex>& to) const = 0;
};

/// The shape of images with that many sets; one set has no axis of its own.
inline Shape with_sets(Shape image, Index sets) {
  if (sets > 1) image.insert(image.begin(), sets);
  return image;
}

inline Shape with_coils(Shape shape, Index coils) {
  shape.insert(shape.begin(), coils);
  return shape;
}

}  // namespace ff::mri
