#include "comm/mpi/watchdog.hpp"

#include <atomic>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace ff {
namespace {

std::atomic<std::uint64_t> wait_edges = 0;  ///< counts starts and ends, so it is odd during a wait
std::atomic<double> allowance = 0;

// It counts its own naps and does not read a clock, so a job that is suspended as a whole goes on.
// Higher ranks hold out longer, so that the launcher ends them before they repeat the message.
[[noreturn]] void watch(double timeout, int rank) {
  constexpr std::chrono::duration<double> nap(0.1);
  const double stagger = 2.0 * std::bit_width(static_cast<unsigned>(rank));
  std::uint64_t seen = 0;
  for (double waited = 0; waited <= timeout + allowance + stagger;) {
    std::this_thread::sleep_for(nap);
    const std::uint64_t edges = wait_edges;
    waited = edges == seen && edges % 2 == 1 ? waited + nap.count() : 0;
    seen = edges;
  }
  std::fprintf(stderr,
               "fourfold: error: rank %d has waited over %g s for another, which has died, stalled "
               "or been cut off.\n"
               "  Go on with --resume. If one step takes that long, raise --timeout.\n",
               rank, timeout);
  std::_Exit(1);
}

}  // namespace

Waiting::Waiting(double extra_seconds) : outermost_(wait_edges % 2 == 0) {
  if (!outermost_) return;
  allowance = extra_seconds;
  ++wait_edges;
}

Waiting::~Waiting() {
  if (outermost_) ++wait_edges;
}

void start_watchdog(double timeout_seconds, int rank) {
  std::thread(watch, timeout_seconds, rank).detach();
}

}  // namespace ff
