// From frames in detector units to photons, perhaps in larger pixels.
#pragma once

#include "src/emc/data/detector.hpp"

namespace ff::emc {

class Conversion {
 public:
  /// For frames [y, x] whose pixels have those masks. `bin` x `bin` of them make a new one, and any
  /// rows and columns that are left over are dropped.
  Conversion(Shape frame, const std::vector<Mask>& masks, Index bin, double units_per_photon,
             bool real);

  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// Each new pixel has the worst of its parts' masks.
  [[nodiscard]] const std::vector<Mask>& masks() const { return new_masks_; }

  /// Converts frames [frame, pixel] in place, and returns the new ones.
  View<float> convert(const View<float>& frames);

  /// For each new pixel, how often one of its parts was not finite, at most.
  [[nodiscard]] std::vector<Index> faults() const;

  std::vector<double> powder;  ///< each new pixel's sum
  Index empty = 0;             ///< frames
  bool fractions = false;      ///< whether any value was not whole

 private:
  /// Calls visit(pixel, the new one).
  template <class Visit>
  void each_pixel(Visit visit) const;

  Shape frame_;
  Shape shape_;
  Index bin_;
  double units_;
  bool real_;
  std::vector<Mask> new_masks_;
  std::vector<Index> faults_;
};

}  // namespace ff::emc
