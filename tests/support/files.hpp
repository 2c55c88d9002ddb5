// Writes the files that tests read, without the program's own writers.
#pragma once

#include "src/io/hdf5/hdf5_handle.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {

void write_text(const Path& path, const std::string& text);
std::string read_text(const Path& path);

/// The whole of an array, named as on the command line. Complex values come as pairs.
Values read_array(const std::string& name);

/// `descr` is like <f4, >f8, <u2, >i2, <c8 or >c16. The values are written in the order given.
void write_npy(const Path& path, const Shape& shape, const Values& values,
               const std::string& descr = "<f4", bool fortran_order = false);

struct TiffStyle {
  const char* mode = "wl";  ///< libtiff's: b for big-endian, 8 for BigTIFF
  bool integers = false;
  bool tiled = false;
  bool compressed = false;
};

/// `shape` is [page, row, column].
void write_tiff(const Path& path, const Shape& shape, const Values& values, TiffStyle style = {});

class Hdf5Writer {
 public:
  explicit Hdf5Writer(const Path& path);

  [[nodiscard]] hid_t file() const { return *file_; }

  /// With no values the dataset is created but not written.
  void numbers(const std::string& name, const Shape& shape, const Values& values,
               hid_t type = H5T_NATIVE_FLOAT, hid_t layout = H5P_DEFAULT) const;
  void text(const std::string& name, const std::string& value) const;
  void attribute(const std::string& object, const std::string& name,
                 const std::string& value) const;

 private:
  io::Handle file_;
  io::Handle links_;
};

/// A dataset layout with gzip-compressed chunks.
io::Handle chunked(const Shape& chunk);

}  // namespace ff::test
