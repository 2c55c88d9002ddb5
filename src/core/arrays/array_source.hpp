// The inputs of a reconstruction: arrays in files or in the caller's memory, read a box at a time.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

#include "kernels/core/array.hpp"
#include "src/core/input_log.hpp"
#include "src/core/log.hpp"
#include "src/core/text.hpp"

namespace ff {

class DatasetReader;

struct ArrayInfo {
  std::string name;  ///< as messages call it
  Shape shape;
  std::string type;  ///< such as "uint16"
  bool integer = false;
  std::string units;  ///< where the format records them
  bool complex = false;
  bool from_bart = false;  ///< its axes have the meanings of BART's dimensions, in reverse
  /// For a text table: the last line of words, or comment, before its numbers.
  std::string title{};
  /// A sentence to append to an error about a text table's row count. It starts with a space, and
  /// names a line that may have been mistaken for a title or for a row.
  std::string note_on_title{};
  std::optional<Device> memory{};  ///< where the values are, if not in a file
  /// Where it is one of several datasets: all of them, and its path there.
  std::shared_ptr<const DatasetReader> holder{};
  std::string dataset{};
};

/// Host memory for a box's values, in row-major order.
using Destination = std::variant<float*, double*, Complex*>;

class PackedArray;

/// The callback of ArraySource::locate: it gets a compressed array, and the box read from it.
using Located = std::function<void(const PackedArray&, const Box&)>;

class ArraySource {
 public:
  virtual ~ArraySource() = default;

  [[nodiscard]] const ArrayInfo& info() const { return info_; }
  [[nodiscard]] const std::string& name() const { return info_.name; }
  [[nodiscard]] const Shape& shape() const { return info_.shape; }

  /// Reads a box, which must be inside the array and not empty, and converts it from the stored
  /// type and byte order. Complex values read as real ones must have no imaginary part.
  void read(const Box& box, Destination to) const;

  /// Calls `visit`, in order, for each read of a compressed array that reading the box would cause.
  virtual void locate(const Box& /*box*/, const Located& /*visit*/) const {}

  /// Copies a box of float or Complex values that are on a GPU already, without passing through the
  /// host. Returns false, and does nothing, for any other array.
  [[nodiscard]] virtual bool copy_on_gpu(const Box& /*box*/, const View<float>& /*floats*/) const {
    return false;
  }

 protected:
  /// The destination is complex exactly if the array is.
  virtual void read_stored(const Box& box, Destination to) const = 0;

  ArrayInfo info_;
};

/// Takes the process-wide lock around HDF5 and the input log, which serve one thread at a time.
/// ArraySource::read takes it itself.
std::unique_lock<std::recursive_mutex> library_lock();

using Source = std::shared_ptr<const ArraySource>;

template <class T>
std::vector<T> read_values(const ArraySource& source, const Box& box) {
  std::vector<T> values(element_count(shape_of(box)));
  if (!values.empty()) source.read(box, values.data());
  return values;
}

std::vector<float> read_magnitudes(const ArraySource& source, const Box& box);

/// Calls visit(block, its offset) for consecutive blocks of at most `most` elements of an array.
void for_each_block(const Shape& shape, Index most,
                    const std::function<void(const Box&, Index)>& visit);

/// Files are read and written through host buffers of about this many values.
constexpr Index transfer_values = Index{1} << 23;

/// Reads a box into an array on either device.
void read_into(const Source& source, const Box& box, const View<float>& array);
void read_into(const Source& source, const Box& box, const View<Complex>& array);

/// Throws InputError where a header's shape has no elements, or more than any real file.
void check_shape(const std::string& name, const Shape& shape);

/// Throws InputError if a table's title line puts an axis, such as ky or Z, over the wrong column.
/// `axes` has the expected letter for each column, and the message asks for `order`.
void check_column_names(const ArraySource& table, std::string_view axes, const std::string& order);

}  // namespace ff
