// HDF5 datasets whose rows differ in length.
#pragma once

#include <memory_resource>
#include <span>

#include "src/io/hdf5/hdf5_file.hpp"

namespace ff::io {

template <class T>
using Rows = std::vector<std::vector<T>>;

/// Some rows of integers. It keeps its memory from one read to the next, as allocating each row
/// would take longer than reading it.
class RaggedBlock {
 public:
  [[nodiscard]] std::span<const std::int32_t> operator[](Index row) const {
    return {static_cast<const std::int32_t*>(rows_[row].p), rows_[row].len};
  }

 private:
  friend class RaggedIntegers;

  std::vector<hvl_t> rows_;
  std::vector<std::int32_t> room_;
  std::optional<std::pmr::monotonic_buffer_resource> memory_;  ///< begins with the room
};

class RaggedIntegers {
 public:
  /// Throws InputError unless the dataset is a list of variable-length rows of integers.
  RaggedIntegers(const Hdf5File& file, const std::string& dataset);

  [[nodiscard]] Index rows() const { return rows_; }

  /// Values beyond 32 bits become the nearest that fits.
  void read(Range rows, RaggedBlock& block) const;

 private:
  std::string name_;
  Handle dataset_;
  Index rows_;
};

}  // namespace ff::io
