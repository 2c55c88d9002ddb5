#pragma once

#include "src/mri/sense.hpp"
#include "src/solve/cg.hpp"
#include "src/solve/split_normal.hpp"

namespace ff::mri {

/// Conjugate gradients on (A^H w A + lambda I) x = A^H w y, for the SENSE operator A, samples y and
/// their weights w. Each rank applies its own coils to the whole image, and does the vector
/// arithmetic on its share of it.
class CgSense {
 public:
  /// Arrays that it allocates, of the image's size. With two ranks or more, Cg's are at most half.
  static constexpr int arrays = SplitNormal::arrays + (Cg::arrays + 1) / 2;

  /// `right_side` is A^H w y, and `data_squared` is the sum of w |y|^2. All arguments but the ranks
  /// must outlive this. Collective.
  CgSense(const NormalTransform& transform, const View<const Complex>& maps,
          const Communicator& ranks, const View<const float>& right_side, double data_squared,
          double lambda, const View<Complex>& image)
      : image_(as_floats(image)),
        own_coils_(transform, maps, image.shape(), image.device(), Communicator::self()),
        normal_(own_coils_, ranks),
        method_({normal_, normal_.piece_of(right_side), data_squared}, lambda,
                normal_.piece_of(image_)) {}

  [[nodiscard]] IterativeMethod& method() { return method_; }
  [[nodiscard]] SplitNormal& normal() { return normal_; }

  /// After the last step, gives every rank the whole image. Collective.
  void gather_image() const { normal_.complete(image_); }

 private:
  View<float> image_;
  CoilNormal own_coils_;
  SplitNormal normal_;
  Cg method_;
};

}  // namespace ff::mri
