#include "src/core/arrays/array_sink.hpp"

#include <fmt/format.h>

#include "src/core/text.hpp"

namespace ff {

void ArraySink::require(const Shape& shape, int parts) const {
  if (shape == shape_ && parts == parts_) return;
  const auto kind = [](int floats) { return floats == 1 ? "real" : "complex"; };
  throw InputError(fmt::format(
      "the result has {} {} values, but its array {} {} ones.\nGive one of the plan's shape.",
      describe_shape(shape), kind(parts), describe_shape(shape_), kind(parts_)));
}

void ArraySink::add_whole(const View<const float>& values, int rank) {
  Box box = whole_box(shape_);
  if (rank > 0) box[0] = {};
  add(box, rank > 0 ? values.reshaped({0}) : values);
  wait();
}

}  // namespace ff
