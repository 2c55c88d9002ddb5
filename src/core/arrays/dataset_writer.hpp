// Where a result's datasets go: into a file, or into a caller's memory.
#pragma once

#include <map>
#include <variant>

#include "src/core/arrays/number_type.hpp"

namespace ff {

using Attributes = std::map<std::string, std::variant<std::string, Index, std::vector<double>>>;

/// Datasets are named by their paths, such as "/history/residual". Calls are collective, with equal
/// arguments apart from each rank's own part of an array. T is std::uint8_t, std::uint16_t,
/// std::int32_t, float, double or Complex.
class DatasetWriter {
 public:
  virtual ~DatasetWriter() = default;

  template <class T>
  void create(const std::string& dataset, const Shape& shape, const Attributes& attributes) {
    create_of(type_of<T>(), dataset, shape, attributes);
  }

  /// Each rank writes a part of a dataset, which may be empty.
  template <class T>
  void write_part(const std::string& dataset, const Box& part,
                  const std::type_identity_t<View<const T>>& values) {
    ensure(element_count(shape_of(part)) == values.size(), "a part must have its box's size");
    write_bytes(type_of<T>(), dataset, part,
                {reinterpret_cast<const char*>(values.data()), {values.bytes()}, values.device()});
  }

  /// For a rank that has no part left, while others call write_part.
  template <class T>
  void write_nothing(const std::string& dataset) {
    write_bytes(type_of<T>(), dataset, {Range{}}, {});
  }

  /// Creates a dataset, and writes this rank's part of it.
  template <class T>
  void write(const std::string& dataset, const Shape& shape, const Box& part,
             const std::type_identity_t<View<const T>>& values, const Attributes& attributes) {
    create<T>(dataset, shape, attributes);
    write_part<T>(dataset, part, values);
  }

  /// Writes an array that every rank holds.
  template <class T>
  void write_whole(const std::string& dataset, const Shape& shape,
                   const std::type_identity_t<View<const T>>& values,
                   const Attributes& attributes) {
    create<T>(dataset, shape, attributes);
    is_first_rank() ? write_part<T>(dataset, whole_box(shape), values) : write_nothing<T>(dataset);
  }

  /// The same for a small one.
  void write_table(const std::string& dataset, const Shape& shape,
                   const std::vector<double>& values, const Attributes& attributes) {
    write_whole<double>(dataset, shape, view_of(values), attributes);
  }

  /// Reads a part of a complex dataset that is written already.
  [[nodiscard]] virtual std::vector<Complex> read_part(const std::string& dataset,
                                                       const Box& part) const = 0;

 private:
  virtual void create_of(NumberType type, const std::string& dataset, const Shape& shape,
                         const Attributes& attributes) = 0;
  virtual void write_bytes(NumberType type, const std::string& dataset, const Box& part,
                           const View<const char>& bytes) = 0;
  [[nodiscard]] virtual bool is_first_rank() const { return true; }
};

}  // namespace ff
