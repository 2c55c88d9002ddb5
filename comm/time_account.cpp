#include "comm/time_account.hpp"

#include <chrono>
#include <utility>

namespace ff {
namespace {

struct Ledger {
  TimeAccount spent{};
  Activity activity = Activity::computing;
  double since = steady_seconds();

  void turn_to(Activity next) {
    const double now = steady_seconds();
    spent.at(static_cast<std::size_t>(activity)) += now - std::exchange(since, now);
    activity = next;
  }
};

Ledger& ledger() {
  thread_local Ledger own;
  return own;
}

}  // namespace

ScopedTimer::ScopedTimer(Activity activity) : outermost_(ledger().activity == Activity::computing) {
  if (outermost_) ledger().turn_to(activity);
}

ScopedTimer::~ScopedTimer() {
  if (outermost_) ledger().turn_to(Activity::computing);
}

TimeAccount time_account() {
  ledger().turn_to(ledger().activity);
  return ledger().spent;
}

void reset_time_account() {
  ledger().turn_to(ledger().activity);
  ledger().spent = {};
}

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace ff
