// Several arrays that belong together: an HDF5 file, or a caller's mapping.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff {

/// Datasets are named by their paths, such as "/delays".
class DatasetReader {
 public:
  virtual ~DatasetReader() = default;

  /// As messages call it.
  [[nodiscard]] virtual std::string name() const = 0;

  /// Nothing where it has no such dataset.
  [[nodiscard]] virtual std::optional<Shape> shape_of(const std::string& dataset) const = 0;
  [[nodiscard]] bool has(const std::string& dataset) const { return shape_of(dataset).has_value(); }

  /// Throws InputError where it has none.
  [[nodiscard]] virtual Source array(const std::string& dataset) const = 0;

  /// A dataset's attribute; empty where it has none of that kind. A single number is a text too.
  [[nodiscard]] virtual std::string text(const std::string& dataset,
                                         const std::string& attribute) const = 0;
  [[nodiscard]] virtual std::vector<double> numbers(const std::string& dataset,
                                                    const std::string& attribute) const = 0;
};

/// The same of an array, which need not be a dataset.
inline std::string text_attribute(const ArraySource& array, const std::string& attribute) {
  const ArrayInfo& info = array.info();
  return info.holder ? info.holder->text(info.dataset, attribute) : "";
}

inline std::optional<double> number_attribute(const ArraySource& array,
                                              const std::string& attribute) {
  return parse_number(text_attribute(array, attribute));
}

inline std::vector<double> list_attribute(const ArraySource& array, const std::string& attribute) {
  const ArrayInfo& info = array.info();
  return info.holder ? info.holder->numbers(info.dataset, attribute) : std::vector<double>();
}

}  // namespace ff
