#include "kernels/core/permute.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff {

template <class T>
void permute(const View<const T>& from, const std::vector<int>& order, const View<T>& to) {
  using Value = std::conditional_t<std::is_class_v<T>, Cx, T>;
  using Loop = loops::Permute<Value>;
  const Shape& shape = from.shape();
  ensure(
      order.size() == shape.size() && order.size() <= Loop::most_axes && from.size() == to.size(),
      "a permutation keeps an array's axes");
  Loop loop{reinterpret_cast<const Value*>(from.data()),
            reinterpret_cast<Value*>(to.data()),
            static_cast<int>(order.size()),
            {},
            {}};
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    loop.lengths[axis] = shape[order[axis]];
    loop.strides[axis] = element_count({shape.begin() + order[axis] + 1, shape.end()});
  }
  for_each(to.device(), to.size(), loop);
}

template void permute(const View<const float>&, const std::vector<int>&, const View<float>&);
template void permute(const View<const Complex>&, const std::vector<int>&, const View<Complex>&);

}  // namespace ff
