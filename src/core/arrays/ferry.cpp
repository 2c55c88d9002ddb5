#include "src/core/arrays/ferry.hpp"

#include "kernels/core/device.hpp"

namespace ff {
namespace {

constexpr Index ferried_values = Index{1} << 20;

}  // namespace

Ferry::Ferry(Device device) : device_(device) {
  constexpr int most_threads = 12;  // they fill a PCIe link
  for (int thread = 0; thread < std::min(cpu_threads(), most_threads); ++thread)
    buffers_.emplace_back(ferried_values * Index{sizeof(float)}, device);
}

void Ferry::start(Way way, const std::vector<Load>& loads) {
  finish();
  synchronize(device_);
  pieces_.clear();
  for (const auto& [on_host, on_device] : loads) {
    ensure(on_host.size() == on_device.size(), "a copy needs arrays of equal size");
    for (const Range piece : split_range({0, on_host.size()}, ferried_values))
      pieces_.push_back({on_host.flat().part(piece), on_device.flat().part(piece)});
  }
  next_ = 0;
  for (std::size_t thread = 0; thread < std::min(buffers_.size(), pieces_.size()); ++thread) {
    threads_.push_back(std::async(std::launch::async, [this, way, thread] {
      const Executor::Scope scope(executor_);
      for (std::size_t piece = next_++; piece < pieces_.size(); piece = next_++)
        carry(way, pieces_[piece], buffers_[thread]);
    }));
  }
}

void Ferry::finish() {
  for (std::future<void>& thread : std::exchange(threads_, {})) thread.get();
}

void Ferry::carry(Way way, const Load& load, const HostBuffer& buffer) {
  const Index count = load.on_host.size();
  const View<float> locked = buffer.as<float>({count});
  float* const values = load.on_host.data();
  if (way == Way::to_device) {
    std::copy_n(values, count, locked.data());
    return copy_aside(locked, load.on_device);
  }
  copy_aside(load.on_device, locked);
  if (way == Way::to_host) {
    std::copy_n(locked.data(), count, values);
  } else {
    std::transform(values, values + count, locked.data(), values, std::plus<>());
  }
}

}  // namespace ff
