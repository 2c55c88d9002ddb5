#include "src/tomo/wide_sample.hpp"

#include "kernels/tomo/prepare/centred_copy.hpp"
#include "src/tomo/geometry/extents.hpp"
#include "src/tomo/geometry/orbit.hpp"

namespace ff::tomo {

Geometry widened(Geometry geometry, double pad) {
  for (const std::size_t axis : {1, 2})
    geometry.volume[axis] +=
        2 * std::llround((pad - 1) / 2 * static_cast<double>(geometry.volume[axis]));
  return geometry;
}

double pad_for_solving(const Geometry& geometry) {
  const Shape seen = volume_covering(geometry, mirrored_columns(geometry));
  double pad = 1;
  for (const std::size_t axis : {1, 2})
    pad = std::max(
        pad, 1.5 * static_cast<double>(seen[axis]) / static_cast<double>(geometry.volume[axis]));
  return std::min(std::round(100 * pad) / 100, 8.0);
}

void CroppingSink::add(const Box& box, const View<const float>& values) {
  if (shape() == written_.shape()) return written_.add(box, values);
  written_.wait();
  Box middle = whole_box(written_.shape());
  middle[0] = box[0];
  middles_ = {};
  middles_ = {shape_of(middle), values.device()};
  copy_centred(values.reshaped(shape_of(box)), middles_);
  written_.add(middle, middles_);
}

}  // namespace ff::tomo
