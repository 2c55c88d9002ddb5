// Ends a job whose ranks wait for one that has died, stalled or been cut off. MPI and NCCL would
// wait for ever.
#pragma once

#include "comm/time_account.hpp"

namespace ff {

/// Marks a time in which this rank waits for others, and books it as communication.
class Waiting {
 public:
  /// `extra_seconds` allows for long work that another rank is known to do alone.
  explicit Waiting(double extra_seconds = 0);
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting();

 private:
  ScopedTimer timer_{Activity::communication};
  bool outermost_;
};

/// From now on, a Waiting that lasts longer ends this process with a message and exit code 1.
void start_watchdog(double timeout_seconds, int rank);

}  // namespace ff
