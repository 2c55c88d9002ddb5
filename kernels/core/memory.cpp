#include "kernels/core/memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <string>

#include "kernels/core/device.hpp"
#include "kernels/core/executor.hpp"

namespace ff {
namespace {

const std::shared_ptr<MemoryCount>& count_for(Device device) {
  return Executor::current().memory(device);
}

Device locate(Cpu, const void*) {
  return Device::cpu;
}

void* try_allocate(Cpu, Index bytes) {
  constexpr Index cache_line = 64;
  void* const data = std::aligned_alloc(cache_line, ceil_div(bytes, cache_line) * cache_line);
  if (data != nullptr) prefer_huge_pages(data, bytes);
  return data;
}

void release(Cpu, void* data, const MemoryPool*) {
  std::free(data);
}
void copy_bytes(Cpu, const void* from, void* to, Index bytes) {
  std::memcpy(to, from, bytes);
}
void zero_bytes(Cpu, void* data, Index bytes) {
  std::memset(data, 0, bytes);
}

}  // namespace

void prefer_huge_pages(void* data, Index bytes) {
  constexpr std::size_t huge_page = 2U << 20U;
  auto room = static_cast<std::size_t>(bytes);
  if (room >= 2 * huge_page && std::align(huge_page, huge_page, data, room) != nullptr)
    madvise(data, room / huge_page * huge_page, MADV_HUGEPAGE);
}

void MemoryCount::add(Index bytes) {
  const Index total = now += bytes;
  for (Index seen = peak; seen < total && !peak.compare_exchange_weak(seen, total);) {
  }
}

void ReleaseMemory::operator()(void* data) const {
  count->add(-bytes);
  dispatch(device, [&](auto backend) { release(backend, data, pool.get()); });
}

Memory allocate(Device device, Index bytes) {
  if (bytes == 0) return {nullptr, {device, 0}};
  const std::shared_ptr<const MemoryPool> pool =
      device == Device::cuda ? Executor::current().pool() : nullptr;
  void* data = pool ? pool->allocate(bytes)
                    : dispatch(device, [&](auto backend) { return try_allocate(backend, bytes); });
  if (data == nullptr) refuse_allocation(device, bytes);
  count_for(device)->add(bytes);
  return {data, {device, bytes, count_for(device), pool}};
}

ForeignMemory::ForeignMemory(Device device, Index bytes)
    : count_(count_for(device)), bytes_(bytes) {
  count_->add(bytes);
}

ForeignMemory::~ForeignMemory() {
  count_->add(-bytes_);
}

void refuse_allocation(Device device, Index bytes) {
  throw OutOfMemory(std::string("the job does not fit in ") +
                    (device == Device::cuda ? "GPU" : "host") +
                    " memory: " + std::to_string(bytes / 1000000) + " MB were needed on top of " +
                    std::to_string(count_for(device)->now / 1000000) +
                    " MB.\nUse more ranks with memory of their own, or a smaller size.");
}

Index peak_memory(Device device) {
  return count_for(device)->peak;
}
void reset_peak_memory(Device device) {
  count_for(device)->peak = count_for(device)->now.load();
}

void copy_bytes(const void* from, Device from_device, void* to, Device to_device, Index bytes) {
  if (bytes == 0) return;
  const Device engine = from_device == Device::cpu ? to_device : from_device;
  dispatch(engine, [&](auto backend) { copy_bytes(backend, from, to, bytes); });
  if (from_device != to_device) synchronize(engine);
}

void zero_bytes(void* data, Device device, Index bytes) {
  if (bytes == 0) return;
  dispatch(device, [&](auto backend) { zero_bytes(backend, data, bytes); });
}

void require_reachable(const void* data, Device device) {
  if (data == nullptr || device == Device::cpu) return;
  if (Executor::current().device() == Device::cpu)
    throw InputError(
        "an array is on a GPU, but the work runs on the CPU.\nMove the one or the other.");
  if (locate(data) == Device::cuda) return;
  throw InputError("an array is in host memory, but the work runs on GPU " +
                   std::to_string(Executor::current().gpu()) + ".\nCopy it there.");
}

Device locate(const void* data) {
  return dispatch(Executor::current().device(),
                  [&](auto backend) { return locate(backend, data); });
}

}  // namespace ff
