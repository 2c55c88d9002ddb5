#pragma once

#include <map>
#include <optional>
#include <string>

#include "comm/communicator.hpp"
#include "kernels/core/background_copy.hpp"
#include "src/core/arrays/dataset_writer.hpp"
#include "src/io/hdf5/ragged.hpp"

namespace ff::io {

/// The version of the result's format. Raise it if a reader of the previous one would misread a
/// file.
constexpr Index format_version = 1;

/// An HDF5 file that all ranks write. Several write collectively, through MPI-IO.
class ResultFile final : public DatasetWriter {
 public:
  ResultFile(const Communicator& ranks, Path path, bool exists = false);

  /// A file of this rank alone. Only such a file can hold ragged datasets.
  explicit ResultFile(Path path, bool exists = false);
  ResultFile(const ResultFile&) = delete;
  ResultFile& operator=(const ResultFile&) = delete;
  ~ResultFile() override;

  void annotate(const std::string& object, const Attributes& attributes);

  /// Takes up a dataset that the file has already, for write_part.
  void open(const std::string& dataset);

  /// Makes room for a dataset of float or Complex at the file's end, and returns its offset.
  Index reserve(const std::string& dataset, const Shape& shape, bool complex);

  [[nodiscard]] std::vector<Complex> read_part(const std::string& dataset,
                                               const Box& part) const override;

  /// Creates a list of rows of std::int32_t or double, which are empty until they are written.
  template <class T>
  void create_ragged(const std::string& dataset, Index rows, const Attributes& attributes);

  template <class T>
  void write_rows(const std::string& dataset, const std::vector<Index>& numbers,
                  const Rows<T>& rows);

  /// When this returns, what other nodes wrote is on the disk. PendingFile syncs rank 0's part.
  void close();

 private:
  void create_of(NumberType type, const std::string& dataset, const Shape& shape,
                 const Attributes& attributes) override;
  void write_bytes(NumberType type, const std::string& dataset, const Box& part,
                   const View<const char>& bytes) override;
  [[nodiscard]] bool is_first_rank() const override { return ranks_.rank() == 0; }

  hid_t checked(hid_t status) const;
  void reserve_part(hid_t dataset, Index value_bytes, const Box& part) const;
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
