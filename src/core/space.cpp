#include "src/core/space.hpp"

#include "kernels/core/boxes.hpp"

namespace ff {

double Space::max(const View<const float>& x) const {
  return holders.max(largest_magnitude(x, parts));
}

Array<float> Space::make_vector() const {
  Shape floats = shape;
  if (parts > 1) floats.push_back(parts);
  return {floats, device};
}

Space Space::repeated(Index count) const {
  Space many = *this;
  many.shape.insert(many.shape.begin(), count);
  many.whole.insert(many.whole.begin(), count);
  many.box.insert(many.box.begin(), {0, count});
  return many;
}

Space part_of_space(const Box& own, const Box& all, Device device, const Communicator& holders) {
  return {shape_of(own), device, holders, shape_of(all), within(own, all)};
}

}  // namespace ff
