// Where a rank's time goes. Each thread has an account of its own, so work in the background counts
// only while the job waits for it.
#pragma once

#include <array>
#include <cstdint>

namespace ff {

enum class Activity : std::uint8_t { starting, reading, computing, communication, writing };

/// Seconds, by Activity.
using TimeAccount = std::array<double, 5>;

/// Books its lifetime to an activity, unless it lies within another. All other time is computing.
/// Kernels that are still queued would be booked too.
class ScopedTimer {
 public:
  explicit ScopedTimer(Activity activity);
  ScopedTimer(const ScopedTimer&) = delete;
  ScopedTimer& operator=(const ScopedTimer&) = delete;
  ~ScopedTimer();

 private:
  bool outermost_;
};

/// Returns `work()`, and books its time.
template <class Work>
auto timed(Activity activity, Work work) {
  const ScopedTimer timer(activity);
  return work();
}

/// Since the last call, or since the first Spending.
TimeAccount take_time_account();

/// On a clock that never jumps.
double steady_seconds();

}  // namespace ff
