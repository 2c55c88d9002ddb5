#include "kernels/core/memory.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <string>

#include "kernels/core/device.hpp"

namespace ff {
namespace {

struct Usage {
  Index now = 0;
  Index peak = 0;

  void add(Index bytes) {
    now += bytes;
    peak = std::max(peak, now);
  }
};

Usage& usage(Device device) {
  thread_local std::array<Usage, 2> per_device;
  return per_device.at(static_cast<std::size_t>(device));
}

void* try_allocate(Cpu, Index bytes) {
  constexpr Index cache_line = 64;
  return std::aligned_alloc(cache_line, ceil_div(bytes, cache_line) * cache_line);
}

void release(Cpu, void* data) {
  std::free(data);
}
void copy_bytes(Cpu, const void* from, void* to, Index bytes) {
  std::memcpy(to, from, bytes);
}
void zero_bytes(Cpu, void* data, Index bytes) {
  std::memset(data, 0, bytes);
}

}  // namespace

void ReleaseMemory::operator()(void* data) const {
  usage(device).now -= bytes;
  dispatch(device, [&](auto backend) { release(backend, data); });
}

Memory allocate(Device device, Index bytes) {
  if (bytes == 0) return {nullptr, {device, 0}};
  void* data = dispatch(device, [&](auto backend) { return try_allocate(backend, bytes); });
  if (data == nullptr) refuse_allocation(device, bytes);
  usage(device).add(bytes);
  return {data, {device, bytes}};
}

ForeignMemory::ForeignMemory(Device device, Index bytes) : device_(device), bytes_(bytes) {
  usage(device).add(bytes);
}

ForeignMemory::~ForeignMemory() {
  usage(device_).now -= bytes_;
}

void refuse_allocation(Device device, Index bytes) {
  throw InputError(std::string("the job does not fit in ") +
                   (device == Device::cuda ? "GPU" : "host") +
                   " memory: " + std::to_string(bytes / 1000000) + " MB were needed on top of " +
                   std::to_string(usage(device).now / 1000000) +
                   " MB.\nUse more ranks with memory of their own, or a smaller size.");
}

Index peak_memory(Device device) {
  return usage(device).peak;
}
void reset_peak_memory(Device device) {
  usage(device).peak = usage(device).now;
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

}  // namespace ff
