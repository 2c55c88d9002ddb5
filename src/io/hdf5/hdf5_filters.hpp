// Undoing HDF5's commonest filters without HDF5, which does so on one thread.
#pragma once

#include <span>

#include "src/io/hdf5/hdf5_handle.hpp"

namespace ff::io {

/// Lets HDF5 read what h5py packs with LZF, for which there is no plug-in.
void register_lzf();

/// Throws InputError, which calls the dataset `name`, where a filter's plug-in is missing.
void require_filters(hid_t layout, const std::string& name);

/// A dataset's filters: gzip or LZF, a shuffle before either, or one of them alone.
class KnownFilters {
 public:
  /// Reads the filters from a dataset's creation property list, for values of that size.
  KnownFilters(hid_t layout, int value_bytes);

  /// False if the dataset has any other filters.
  explicit operator bool() const { return known_; }

  /// `skipped` has a bit for each filter that left this chunk as it was. Returns false where the
  /// bytes do not unpack to just that size. Threads may call it at once.
  [[nodiscard]] bool undo(std::span<const char> packed, std::uint32_t skipped,
                          std::span<char> plain) const;

 private:
  int value_bytes_;
  bool known_ = false;
  bool shuffles_ = false;
  H5Z_filter_t packing_ = H5Z_FILTER_NONE;
};

}  // namespace ff::io
