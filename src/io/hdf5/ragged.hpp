// HDF5 datasets whose rows differ in length.
#pragma once

#include "src/io/hdf5/hdf5_file.hpp"

namespace ff::io {

template <class T>
using Rows = std::vector<std::vector<T>>;

class RaggedIntegers {
 public:
  /// Throws InputError unless the dataset is a list of variable-length rows of integers.
  RaggedIntegers(const Hdf5File& file, const std::string& dataset);

  [[nodiscard]] Index rows() const { return rows_; }

  /// Values beyond 32 bits become the nearest that fits.
  [[nodiscard]] Rows<std::int32_t> read(Range rows) const;

 private:
  std::string name_;
  Handle dataset_;
  Index rows_;
};

}  // namespace ff::io
