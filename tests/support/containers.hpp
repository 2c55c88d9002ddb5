// The bytes of ZIP archives, MAT-files and bare TIFF stacks, put together from their layouts.
#pragma once

#include <optional>

#include "tests/support/files.hpp"

namespace ff::test {

/// Each with its name.
using NamedBytes = std::vector<std::pair<std::string, std::string>>;

std::string npy_bytes(const Shape& shape, const Values& values, const std::string& descr = "<f4");

std::string zip_bytes(const NamedBytes& members, bool compressed);

std::string gzip_bytes(const std::string& bytes);

struct MatWriter {
  bool big_endian = false;
  bool compressed = false;
  int matrix_class = 6;  ///< 6 is double, 7 single, 11 uint16, 1 a cell array and 4 text
  int stored_type = 9;   ///< 9 is double, 7 single, 4 uint16 and 2 uint8

  /// `dimensions` are MATLAB's, fastest first.
  [[nodiscard]] std::string matrix(const std::string& name, const Shape& dimensions,
                                   const Values& real, const Values& imaginary = {}) const;

  /// Its fields are matrices without names.
  [[nodiscard]] std::string structure(const std::string& name, const NamedBytes& fields) const;

  [[nodiscard]] std::string file(const std::vector<std::string>& matrices) const;
};

struct PlainTiff {
  std::string description = "none";
  int orientation = 1;
  std::optional<int> photometric = 1;
  bool big_endian = false;
  bool floats = false;     ///< rather than uint16
  bool all_pages = false;  ///< rather than only the first, as ImageJ writes over 4 GB
};

/// `shape` is [image, row, column]. The images follow each other without gaps.
std::string plain_tiff_bytes(const Shape& shape, const Values& values, const PlainTiff& style);

}  // namespace ff::test
