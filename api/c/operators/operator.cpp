#include "api/c/operators/operator.hpp"

namespace ff::api {

View<float> Scratch::get(int purpose, const Shape& shape) {
  Array<float>& array = arrays_[{purpose, element_count(shape)}];
  if (!array.given()) array = Array<float>(shape, Executor::current().device());
  return array.reshaped(shape);
}

void Operator::normal(const GivenItems& x, const Items& z) {
  const Items y = between_.get(0, {x.extent(0), floats_in(range)});
  forward(x, y);
  adjoint(y, z);
}

}  // namespace ff::api
