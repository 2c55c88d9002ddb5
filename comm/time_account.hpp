// Where a rank's time goes. Each thread has an account of its own, so work in the background counts
// only while the job waits for it.
#pragma once

#include <array>
#include <cstdint>

namespace ff {

enum class Activity : std::uint8_t { starting, reading, computing, communication, writing };

/// Seconds, by Activity.
using TimeAccount = std::array<double, 5>;

/// Books its lifetime to an activity, unless it is nested in another timer. All other time counts
/// as computing. Synchronize the device first, or waiting for queued kernels is booked too.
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

/// This thread's account. The first one starts with the thread's first timer.
TimeAccount time_account();
void reset_time_account();

/// Seconds on a monotonic clock.
double steady_seconds();

}  // namespace ff
