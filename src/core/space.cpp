#include "src/core/space.hpp"

namespace ff {

double Space::max(const View<const float>& x) const {
  constexpr Index values_at_once = Index{1} << 22;
  float largest = 0;
  for (const Range some : split_range({0, x.size()}, values_at_once)) {
    const std::vector<float> floats = download(x.flat().part(some));
    for (std::size_t i = 0; i < floats.size(); i += parts)
      largest = std::max(largest,
                         parts == 1 ? std::abs(floats[i]) : std::hypot(floats[i], floats[i + 1]));
  }
  return holders.max(largest);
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

}  // namespace ff
