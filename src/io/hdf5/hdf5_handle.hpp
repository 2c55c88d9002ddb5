// What reading and writing HDF5 have in common.
#pragma once

#include <hdf5.h>

#include <string>
#include <utility>

#include "kernels/core/shape.hpp"

namespace ff::io {

/// Owns an identifier of any kind. A failed call's negative result makes a false handle.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  explicit operator bool() const { return id_ >= 0; }
  hid_t operator*() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// Call it before HDF5's first call. Many cluster file systems have no locks, and a detector may
/// still hold one. Unlike a file's access properties, this also reaches the files that HDF5 opens
/// itself, behind links.
void turn_off_hdf5_locks();

/// Stops HDF5 from printing its errors; our messages quote hdf5_cause instead.
void quiet_hdf5();

/// The innermost reason for the call that has just failed.
std::string hdf5_cause();

/// Two float32 members; the default names are h5py's.
Handle complex_type(const char* real = "r", const char* imaginary = "i");

Handle dataspace_of(const Shape& shape);
Shape space_shape(hid_t space);

/// Calls an HDF5 function that returns a name's length and fills a buffer with it.
template <class Getter>
std::string name_from(Getter get) {
  std::string name(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  get(name.data(), name.size() + 1);
  return name;
}

/// A space of that shape, with the box selected.
Handle select_box(const Shape& shape, const Box& box);

/// The dataset's space, with the box selected.
Handle select_box(hid_t dataset, const Box& box);

}  // namespace ff::io
