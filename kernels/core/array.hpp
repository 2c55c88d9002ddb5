// Dense row-major arrays on either device.
#pragma once

#include <complex>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/core/memory.hpp"

namespace ff {

using Complex = std::complex<float>;

/// A non-owning array. A default View stands for an optional argument that was not given.
template <class T>
class View {
 public:
  View() = default;
  View(T* data, Shape shape, Device device)
      : data_(data), shape_(std::move(shape)), device_(device) {}

  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  View(const View<Mutable>& other) : View(other.data(), other.shape(), other.device()) {}

  [[nodiscard]] bool given() const { return !shape_.empty(); }
  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Index extent(std::size_t axis) const { return shape_.at(axis); }
  [[nodiscard]] Index size() const { return given() ? element_count(shape_) : 0; }
  [[nodiscard]] Index bytes() const { return size() * static_cast<Index>(sizeof(T)); }
  [[nodiscard]] Device device() const { return device_; }

  /// A range of the slowest axis.
  [[nodiscard]] View part(Range range) const {
    ensure(0 <= range.begin && range.begin <= range.end && range.end <= extent(0),
           "a part must lie inside its array");
    Shape shape = shape_;
    shape[0] = 1;
    T* const first = data_ + range.begin * element_count(shape);
    shape[0] = range.size();
    return {first, shape, device_};
  }

  /// The leading elements under another shape.
  [[nodiscard]] View reshaped(Shape shape) const {
    ensure(element_count(shape) <= size(), "a reshaped view must fit in its array");
    return {data_, std::move(shape), device_};
  }

  [[nodiscard]] View flat() const { return reshaped({size()}); }

 private:
  T* data_ = nullptr;
  Shape shape_;
  Device device_ = Device::cpu;
};

/// A View that owns its elements. They start uninitialised.
template <class T>
class Array : public View<T> {
 public:
  Array() = default;
  Array(const Shape& shape, Device device)
      : Array(allocate(device, element_count(shape) * static_cast<Index>(sizeof(T))), shape,
              device) {}

 private:
  Array(Memory memory, const Shape& shape, Device device)
      : View<T>(static_cast<T*>(memory.get()), shape, device), memory_(std::move(memory)) {}

  Memory memory_;
};

template <class T>
View<T> view_of(std::vector<T>& values) {
  return {values.data(), {std::ssize(values)}, Device::cpu};
}

template <class T>
View<const T> view_of(const std::vector<T>& values) {
  return {values.data(), {std::ssize(values)}, Device::cpu};
}

/// Values that consist of floats, such as complex ones, as those floats: for sums and real-linear
/// arithmetic.
template <class T>
auto as_floats(const View<T>& values) {
  static_assert(std::is_same_v<const T, const float> || std::is_class_v<T>);
  using Float = std::conditional_t<std::is_const_v<T>, const float, float>;
  if (!values.given()) return View<Float>();
  return View<Float>(reinterpret_cast<Float*>(values.data()),
                     {values.bytes() / static_cast<Index>(sizeof(float))}, values.device());
}

/// The way back from `as_floats`.
template <class T, class Float>
View<T> floats_as(const View<Float>& floats, const Shape& shape) {
  static_assert(std::is_same_v<const Float, const float>);
  return {reinterpret_cast<T*>(floats.data()), shape, floats.device()};
}

template <class T>
void copy(const std::type_identity_t<View<const T>>& from, const View<T>& to) {
  ensure(from.size() == to.size(), "a copy needs arrays of equal size");
  copy_bytes(from.data(), from.device(), to.data(), to.device(), to.bytes());
}

template <class T>
Array<T> zeros(const Shape& shape, Device device) {
  Array<T> array(shape, device);
  zero_bytes(array.data(), device, array.bytes());
  return array;
}

template <class T>
Array<T> upload(const std::vector<T>& values, Device device) {
  Array<T> array({std::ssize(values)}, device);
  copy(view_of(values), array);
  return array;
}

template <class T>
std::vector<std::remove_const_t<T>> download(const View<T>& array) {
  std::vector<std::remove_const_t<T>> values(array.size());
  copy(array, view_of(values));
  return values;
}

}  // namespace ff
