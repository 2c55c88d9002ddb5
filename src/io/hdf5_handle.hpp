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

/// Stops HDF5 from printing its errors; our messages quote hdf5_cause instead.
void quiet_hdf5();

/// The innermost reason for the call that has just failed.
std::string hdf5_cause();

/// Two float32 members; the default names are h5py's.
Handle complex_type(const char* real = "r", const char* imaginary = "i");

Handle dataspace_of(const Shape& shape);

/// The dataset's space, with the box selected.
Handle select_box(hid_t dataset, const Box& box);

}  // namespace ff::io
