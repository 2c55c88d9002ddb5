#include "kernels/core/background_copy.hpp"

#include <unistd.h>

namespace ff {
namespace {

/// 4 kB on x86, and often 64 kB on Arm.
Index page_bytes() {
  return sysconf(_SC_PAGESIZE);
}

std::shared_ptr<void> lock_pages(Cpu, void*, Index) {
  return nullptr;
}
void start_download_bytes(Cpu, const void* from, void* to, Index bytes) {
  copy_bytes(from, Device::cpu, to, Device::cpu, bytes);
}
void finish_downloads(Cpu) {}
void copy_aside(Cpu, const void* from, void* to, Index bytes) {
  copy_bytes(from, Device::cpu, to, Device::cpu, bytes);
}

}  // namespace

HostBuffer::HostBuffer(Index bytes, Device partner)
    : memory_({bytes + 2 * page_bytes()}, Device::cpu) {
  // Locks cover whole pages, so a buffer shares none with its neighbours.
  const Index page = page_bytes();
  const auto skipped = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(memory_.data()) % page);
  pages_ = memory_.part(Range{0, (bytes / page + 1) * page}.shifted(skipped));
  lock_ = dispatch(partner,
                   [&](auto backend) { return lock_pages(backend, pages_.data(), pages_.size()); });
}

void start_download_bytes(const void* from, Device device, void* to, Index bytes) {
  dispatch(device, [&](auto backend) { start_download_bytes(backend, from, to, bytes); });
}

void copy_aside(const View<const float>& from, const View<float>& to) {
  ensure(from.size() == to.size(), "a copy needs arrays of equal size");
  dispatch(std::max(from.device(), to.device()),
           [&](auto backend) { copy_aside(backend, from.data(), to.data(), to.bytes()); });
}

void finish_downloads(Device device) {
  dispatch(device, [](auto backend) { finish_downloads(backend); });
}

}  // namespace ff
