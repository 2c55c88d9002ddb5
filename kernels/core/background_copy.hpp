// Copies between host and device that run beside later kernels and the host's own work.
#pragma once

#include <memory>

#include "kernels/core/array.hpp"

namespace ff {

/// Page-locked host memory, which a GPU copies at the full speed of its link. Locking takes longer
/// than one copy saves, so it pays only for a buffer that is reused.
class HostBuffer {
 public:
  HostBuffer(Index bytes, Device partner);

  template <class T>
  [[nodiscard]] View<T> as(const Shape& shape) const {
    const Index count = pages_.size() / static_cast<Index>(sizeof(T));
    return View<T>(reinterpret_cast<T*>(pages_.data()), {count}, Device::cpu).reshaped(shape);
  }

 private:
  Array<char> memory_;
  View<char> pages_;
  std::shared_ptr<void> lock_;
};

void start_download_bytes(const void* from, Device device, void* to, Index bytes);

/// Copies an array into a HostBuffer once the kernels queued so far have finished. Both must be
/// left alone until finish_downloads.
template <class T>
void start_download(const std::type_identity_t<View<const T>>& from, const View<T>& to) {
  ensure(from.size() == to.size(), "a copy needs arrays of equal size");
  start_download_bytes(from.data(), from.device(), to.data(), to.bytes());
}

void finish_downloads(Device device);

/// For any thread: copies between a HostBuffer and a device, and returns when that is done. It does
/// not wait for the queued kernels.
void copy_aside(const View<const float>& from, const View<float>& to);

void copy_aside(Cuda, const void* from, void* to, Index bytes);
std::shared_ptr<void> lock_pages(Cuda, void* data, Index bytes);
void start_download_bytes(Cuda, const void* from, void* to, Index bytes);
void finish_downloads(Cuda);

}  // namespace ff
