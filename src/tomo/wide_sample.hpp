// A sample that is wider than the detector. An iterative method needs a volume that holds it, and
// so solves a wider one, of which the middle is written.
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

/// With slices `pad` times as wide, about the same middle.
Geometry widened(Geometry geometry, double pad);

/// The pad that makes a volume 1.5 times as wide as what the detector sees, in hundredths.
double pad_for_solving(const Geometry& geometry);

/// Takes whole slices of the wider volume, and passes on their middles.
class CroppingSink final : public ArraySink {
 public:
  /// `written` must outlive this.
  CroppingSink(ArraySink& written, const Shape& solved) : ArraySink(solved, 1), written_(written) {}

  void add(const Box& box, const View<const float>& values) override;
  void catch_up() override { written_.catch_up(); }
  void wait() override { written_.wait(); }
  [[nodiscard]] std::shared_ptr<void> guard() override { return written_.guard(); }
  [[nodiscard]] bool finished(Range items) const override { return written_.finished(items); }
  [[nodiscard]] Index first_unfinished() const override { return written_.first_unfinished(); }

 private:
  ArraySink& written_;
  Array<float> middles_;
};

}  // namespace ff::tomo
