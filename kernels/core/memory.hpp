// Untyped memory on either device, with a count of how much is in use.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "kernels/core/backend.hpp"
#include "kernels/core/shape.hpp"

namespace ff {

/// Bytes in use on one device. Any thread may release an array, and so change this.
struct MemoryCount {
  std::atomic<Index> now = 0;
  std::atomic<Index> peak = 0;

  void add(Index bytes);
};

/// GPU memory that a caller lends, such as a framework's cache.
struct MemoryPool {
  std::function<void*(Index bytes)> allocate;  ///< returns null where it is full
  std::function<void(void*)> release;
};

/// An allocation remembers the count of the executor that it was made under.
struct ReleaseMemory {
  Device device = Device::cpu;
  Index bytes = 0;
  std::shared_ptr<MemoryCount> count{};
  std::shared_ptr<const MemoryPool> pool{};

  /// On a GPU this waits for the queued kernels, so it is safe to free a temporary that they use.
  void operator()(void* data) const;
};

using Memory = std::unique_ptr<void, ReleaseMemory>;

/// Uninitialised, and aligned for vector loads. Throws OutOfMemory where the device is full.
Memory allocate(Device device, Index bytes);

/// Counts memory that a library allocates, such as a texture's, for as long as this lives.
class ForeignMemory {
 public:
  ForeignMemory(Device device, Index bytes);
  ForeignMemory(const ForeignMemory&) = delete;
  ForeignMemory& operator=(const ForeignMemory&) = delete;
  ~ForeignMemory();

 private:
  std::shared_ptr<MemoryCount> count_;
  Index bytes_;
};

/// Throws the OutOfMemory for an allocation that has failed.
[[noreturn]] void refuse_allocation(Device device, Index bytes);

/// The most bytes that this thread's executor has held at once since reset_peak_memory.
Index peak_memory(Device device);
void reset_peak_memory(Device device);

/// Asks the system to back a large block of host memory with huge pages. Touching fresh pages of 4
/// KB can take longer than the work that fills them.
void prefer_huge_pages(void* data, Index bytes);

/// Ordered with the queued kernels. Host memory may be used as soon as this returns.
void copy_bytes(const void* from, Device from_device, void* to, Device to_device, Index bytes);
void zero_bytes(void* data, Device device, Index bytes);

/// Throws InputError unless memory that is said to be on a GPU is on that of this thread's
/// executor.
void require_reachable(const void* data, Device device);

/// Where memory is, if it is on the host or on the GPU of this thread's executor. Throws InputError
/// for another GPU's. An executor for the CPU takes all for the host's.
Device locate(const void* data);

Device locate(Cuda, const void* data);
void* try_allocate(Cuda, Index bytes);
void release(Cuda, void* data, const MemoryPool* pool);
void copy_bytes(Cuda, const void* from, void* to, Index bytes);
void zero_bytes(Cuda, void* data, Index bytes);

}  // namespace ff
