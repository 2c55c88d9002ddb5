#include "src/core/group_work.hpp"

#include "comm/waiting.hpp"

namespace ff {
namespace {

/// A meeting costs the groups up to a step.
constexpr double seconds_between_meetings = 10;

}  // namespace

void GroupWork::do_round(const std::function<void()>& work) {
  if (is_all()) return work();
  last_met_ = steady_seconds();
  try {
    work();
  } catch (const GivenUp&) {
    ensure(meet(false).stop, "work is given up only for a stop");
    return;
  }
  while (meet(false).work_goes_on) {
  }
}

void GroupWork::poll() {
  if (group_.max(steady_seconds() - last_met_) >= seconds_between_meetings && meet(true).stop)
    throw GivenUp();
}

GroupWork::Meeting GroupWork::meet(bool at_work) {
  const Waiting waiting(seconds_between_meetings);
  const std::vector<double> votes =
      run_.ranks.allreduce_each({at_work ? 1.0 : 0.0, run_.checkpoints->would_stop() ? 1.0 : 0.0});
  last_met_ = steady_seconds();
  return {votes[0] > 0, votes[1] > 0};
}

}  // namespace ff
