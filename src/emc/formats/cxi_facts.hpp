// What a CXI file says of one of its datasets of frames.
#pragma once

#include <optional>

#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/open_array.hpp"

namespace ff::emc {

/// Of a setting that each shot records, without those that recorded nothing: values that are not
/// finite, or unless they are `positive` where they must be. It warns if the others spread widely.
std::optional<double> median_of_shots(std::vector<double> values, const std::string& name,
                                      bool positive);

/// Finds the metadata of a dataset of frames. It looks in the frames' group, under each name that
/// links give them, and then where the format puts a detector's metadata.
class CxiFacts {
 public:
  explicit CxiFacts(const io::ArrayName& frames);

  /// The full name of the nearest dataset that is so called.
  [[nodiscard]] std::optional<Path> locate(const std::string& name) const;

  /// Whether the dataset is the frames.
  [[nodiscard]] bool is_frames(const Path& dataset) const;

  [[nodiscard]] const io::Hdf5File& file() const { return file_; }

  [[nodiscard]] Source find(const std::string& name) const;

  /// All of a dataset that has `components` values, perhaps for each frame.
  [[nodiscard]] std::vector<double> values(const std::string& name, Index components) const;

  /// The median of each component.
  [[nodiscard]] std::vector<double> typical(const std::string& name, Index components) const;

  /// The median of a dataset of one component, without the shots that recorded nothing.
  [[nodiscard]] std::optional<double> positive(const std::string& name) const;

 private:
  io::Hdf5File file_;
  io::Handle frames_;
  std::vector<Path> groups_;  ///< the nearest first
};

}  // namespace ff::emc
