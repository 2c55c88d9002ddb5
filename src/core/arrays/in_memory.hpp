// A caller's row-major arrays, on the host or on a GPU, as sources and sinks. They are not copied,
// and must outlive what wraps them. On a GPU they are read and written in the order of the
// executor's stream.
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/core/arrays/number_type.hpp"

namespace ff {

/// Wraps values of any type that files may have. Messages call the array by `name`.
Source memory_source(std::string name, const void* values, NumberType type, const Shape& shape,
                     Device device, std::shared_ptr<const DatasetReader> holder = nullptr,
                     std::string dataset = "");

/// A source that owns its values.
Source table_source(std::string name, std::vector<double> values, const Shape& shape);

template <class T>
Source memory_source(std::string name, const View<T>& values) {
  return memory_source(std::move(name), values.data(), type_of<T>(), values.shape(),
                       values.device());
}

/// A sink into the caller's array. With several ranks, each rank's array gets only the boxes that
/// this rank adds.
class MemorySink final : public ArraySink {
 public:
  explicit MemorySink(const View<float>& array)
      : ArraySink(array.shape(), 1), floats_(array.flat()) {}
  explicit MemorySink(const View<Complex>& array)
      : ArraySink(array.shape(), 2), floats_(as_floats(array)) {}

  void add(const Box& box, const View<const float>& values) override;

 private:
  View<float> floats_;
};

}  // namespace ff
