// Moves arrays between ordinary host memory and a device, beside that device's kernels.
#pragma once

#include <atomic>
#include <deque>
#include <future>

#include "kernels/core/background_copy.hpp"
#include "kernels/core/executor.hpp"

namespace ff {

/// Locking large arrays would take longer than many copies, so threads pass them through small
/// page-locked buffers.
class Ferry {
 public:
  enum class Way : std::uint8_t { to_device, to_host, adding_to_host };

  /// Two arrays of one size.
  struct Load {
    View<float> on_host;
    View<float> on_device;
  };

  explicit Ferry(Device device);

  /// Waits for the last loads, and for the kernels that are queued. The arrays must then be left
  /// alone until the next `start` or `finish`.
  void start(Way way, const std::vector<Load>& loads);

  void finish();

  /// Returns an object whose destructor waits for the threads, so that an error cannot free the
  /// arrays that they move.
  [[nodiscard]] std::shared_ptr<void> guard() {
    return {nullptr, [this](void*) { threads_.clear(); }};
  }

 private:
  static void carry(Way way, const Load& load, const HostBuffer& buffer);

  Executor executor_ = Executor::current();
  Device device_;
  std::deque<HostBuffer> buffers_;  ///< one for each thread
  std::vector<Load> pieces_;
  std::atomic<std::size_t> next_ = 0;
  std::vector<std::future<void>> threads_;
};

}  // namespace ff
