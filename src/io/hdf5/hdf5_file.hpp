#pragma once

#include <optional>

#include "src/core/arrays/dataset_reader.hpp"
#include "src/io/hdf5/hdf5_handle.hpp"

namespace ff::io {

bool is_hdf5(const Path& path);

/// It opens the file only while it is asked something.
std::shared_ptr<const DatasetReader> datasets_of(const Path& path);

/// An input file, which each rank opens for itself. Objects are named by their full paths.
class Hdf5File {
 public:
  /// Whether an array keeps its file open, or lets it be closed and reopened (see HeldDataset).
  enum class Hold : std::uint8_t { always, in_turn };

  explicit Hdf5File(Path path);

  [[nodiscard]] const Path& path() const { return path_; }

  /// Whether the name exists, even as a link that leads nowhere.
  [[nodiscard]] bool has(const std::string& object) const;

  /// Both follow hard links, and the root's own links into other files.
  [[nodiscard]] std::vector<std::string> groups() const;
  [[nodiscard]] std::vector<std::string> datasets() const;

  /// As `datasets`, with those of the most values first.
  [[nodiscard]] std::vector<std::string> datasets_by_size() const;

  /// All that a group names, through links of any kind; nothing if there is no such group.
  [[nodiscard]] std::vector<std::string> members(const std::string& group) const;

  /// Nothing, or 0 values, where no dataset of that name opens.
  [[nodiscard]] std::optional<Shape> shape_of(const std::string& dataset) const;
  [[nodiscard]] Index size_of(const std::string& dataset) const;

  /// Whether both names lead to one dataset.
  [[nodiscard]] bool same_dataset(const std::string& first, const std::string& second) const;

  /// A dataset's shape and type, in words.
  [[nodiscard]] std::string describe_dataset(const std::string& dataset) const;

  /// A string dataset. Several strings are joined by colons.
  [[nodiscard]] std::optional<std::string> text(const std::string& dataset) const;

  /// An attribute as text; a single number is spelt out.
  [[nodiscard]] std::optional<std::string> attribute(const std::string& object,
                                                     const std::string& name) const;

  /// An attribute that is a short list of numbers; otherwise empty.
  [[nodiscard]] std::vector<double> numbers(const std::string& object,
                                            const std::string& name) const;

  /// Throws InputError where it is absent or unwritten, is not numbers, or needs a missing
  /// file or filter.
  [[nodiscard]] Source array(const std::string& dataset, Hold hold = Hold::always) const;

  /// Whether the dataset exists, and any of it was ever written.
  [[nodiscard]] bool has_values(const std::string& dataset) const;

  [[nodiscard]] Handle open_dataset(const std::string& dataset, hid_t access = H5P_DEFAULT) const;

 private:
  [[nodiscard]] std::vector<std::string> objects(H5I_type_t kind) const;

  [[nodiscard]] Handle open_uncached(const std::string& dataset) const;

  Path path_;
  Handle file_;
};

}  // namespace ff::io
