#include "comm/mpi/watchdog.hpp"

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "comm/waiting.hpp"

namespace ff {
namespace {

// It counts its own naps and does not read a clock, so a job that is suspended as a whole goes on.
// Higher ranks hold out longer, so that the launcher ends them before they repeat the message.
[[noreturn]] void watch(double timeout, int rank) {
  constexpr std::chrono::duration<double> nap(0.1);
  const double stagger = 2.0 * std::bit_width(static_cast<unsigned>(rank));
  std::uint64_t seen = 0;
  for (double waited = 0; waited <= timeout + wait_record().extra_seconds + stagger;) {
    std::this_thread::sleep_for(nap);
    const std::uint64_t edges = wait_record().edges;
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

void start_watchdog(double timeout_seconds, int rank) {
  std::thread(watch, timeout_seconds, rank).detach();
}

}  // namespace ff
