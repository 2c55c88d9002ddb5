// A dataset that is kept for reading. A virtual dataset can have more sources than a process may
// have open files, so those are closed in turn, and opened again when they are needed.
#pragma once

#include "src/core/arrays/array_source.hpp"
#include "src/io/hdf5/hdf5_handle.hpp"

namespace ff::io {

class HeldDataset {
 public:
  using Opener = std::function<Handle()>;

  /// With no opener it stays open.
  HeldDataset(Handle dataset, Opener open_again);

  /// The dataset's identifier, which is valid only until other held datasets are used.
  [[nodiscard]] hid_t operator*() const;

  /// Has HDF5 read a box, and convert it. Throws InputError, which calls the dataset `name`.
  void read(const Box& box, Destination to, const std::string& name) const;
  void read_as(hid_t type, const Box& box, void* values, const std::string& name) const;

 private:
  void join_queue() const;

  std::shared_ptr<Handle> dataset_;
  Opener open_again_;
};

/// Throws for values that cannot be read: std::bad_alloc where that is the cause, or InputError.
[[noreturn]] void refuse_dataset(const std::string& name, const std::string& cause);

}  // namespace ff::io
