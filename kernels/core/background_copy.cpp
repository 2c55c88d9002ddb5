#include "kernels/core/background_copy.hpp"

namespace ff {
namespace {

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
    : memory_({bytes}, Device::cpu), lock_(dispatch(partner, [&](auto backend) {
        return lock_pages(backend, memory_.data(), bytes);
      })) {}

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
