#pragma once

#include <map>
#include <string>
#include <variant>

#include "comm/communicator.hpp"
#include "src/io/array_source.hpp"
#include "src/io/hdf5_handle.hpp"

namespace ff::io {

/// Raised when a reader would misread a file that the previous version describes.
constexpr Index format_version = 1;

using Attributes = std::map<std::string, std::variant<std::string, Index, std::vector<double>>>;

/// An HDF5 file that all ranks write through MPI-IO. Calls are collective, with equal arguments
/// apart from each rank's own part of an array. T is float, double or Complex.
class ResultFile {
 public:
  ResultFile(const Communicator& ranks, Path path);
  ResultFile(const ResultFile&) = delete;
  ResultFile& operator=(const ResultFile&) = delete;
  ~ResultFile();

  void annotate(const std::string& object, const Attributes& attributes);

  template <class T>
  void create(const std::string& dataset, const Shape& shape, const Attributes& attributes);

  /// Not collective: each rank writes its own parts of a dataset, which may be empty.
  template <class T>
  void write_part(const std::string& dataset, const Box& part,
                  const std::type_identity_t<View<const T>>& values);

  /// Creates a dataset, and writes this rank's part of it.
  template <class T>
  void write(const std::string& dataset, const Shape& shape, const Box& part,
             const std::type_identity_t<View<const T>>& values, const Attributes& attributes) {
    create<T>(dataset, shape, attributes);
    write_part<T>(dataset, part, values);
  }

  /// Writes a small array that every rank holds.
  void write_table(const std::string& dataset, const Shape& shape,
                   const std::vector<double>& values, const Attributes& attributes);

  /// When this returns, every rank's part is on the disk.
  void close();

 private:
  hid_t checked(hid_t status) const;

  Communicator ranks_;
  Path path_;
  Handle file_;
  std::map<std::string, Handle> datasets_;
  bool closed_ = false;
};

}  // namespace ff::io
