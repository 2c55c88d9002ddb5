#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "comm/communicator.hpp"
#include "kernels/core/background_copy.hpp"
#include "src/io/hdf5/ragged.hpp"

namespace ff::io {

/// The version of the result's format. Raise it if a reader of the previous one would misread a
/// file.
constexpr Index format_version = 1;

using Attributes = std::map<std::string, std::variant<std::string, Index, std::vector<double>>>;

/// An HDF5 file that all ranks write, through MPI-IO where they are several. Calls are collective,
/// with equal arguments apart from each rank's own part of an array. T is std::uint8_t,
/// std::uint16_t, std::int32_t, float, double or Complex.
class ResultFile {
 public:
  ResultFile(const Communicator& ranks, Path path, bool exists = false);

  /// A file of this rank alone. Only such a file can hold ragged datasets.
  explicit ResultFile(Path path, bool exists = false);
  ResultFile(const ResultFile&) = delete;
  ResultFile& operator=(const ResultFile&) = delete;
  ~ResultFile();

  void annotate(const std::string& object, const Attributes& attributes);

  template <class T>
  void create(const std::string& dataset, const Shape& shape, const Attributes& attributes);

  /// Makes room for a dataset of float or Complex at the file's end, and returns its offset.
  Index reserve(const std::string& dataset, const Shape& shape, bool complex);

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

  /// Reads a part of a complex dataset that is in the file already.
  [[nodiscard]] std::vector<Complex> read_part(const std::string& dataset, const Box& part) const;

  /// Writes a small array that every rank holds.
  void write_table(const std::string& dataset, const Shape& shape,
                   const std::vector<double>& values, const Attributes& attributes);

  /// Writes an array that every rank holds.
  template <class T>
  void write_whole(const std::string& dataset, const Shape& shape,
                   const std::type_identity_t<View<const T>>& values,
                   const Attributes& attributes) {
    create<T>(dataset, shape, attributes);
    if (ranks_.rank() == 0) write_part<T>(dataset, whole_box(shape), values);
  }

  /// Creates a list of rows of std::int32_t or double, which are empty until they are written.
  template <class T>
  void create_ragged(const std::string& dataset, Index rows, const Attributes& attributes);

  template <class T>
  void write_rows(const std::string& dataset, const std::vector<Index>& numbers,
                  const Rows<T>& rows);

  /// When this returns, what other nodes wrote is on the disk. PendingFile syncs rank 0's part.
  void close();

 private:
  hid_t checked(hid_t status) const;
  void reserve_records() const;
  void create_as(hid_t type, hid_t layout, const std::string& dataset, const Shape& shape,
                 const Attributes& attributes);

  Communicator ranks_;
  Path path_;
  Handle file_;
  std::map<std::string, Handle> datasets_;
  std::optional<HostBuffer> staging_;  ///< for arrays on a GPU
  bool is_open_ = false;
};

}  // namespace ff::io
