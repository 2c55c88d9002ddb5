// Marks the times in which a rank waits for others, for the account of time and for the watchdog.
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

struct WaitRecord {
  std::uint64_t edges;   ///< counts the starts and ends of waits, so it is odd during one
  double extra_seconds;  ///< that the latest Waiting was given
};

/// The record of the whole process. Any thread may ask for it.
WaitRecord wait_record();

}  // namespace ff
