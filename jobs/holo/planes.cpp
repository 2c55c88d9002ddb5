#include "jobs/holo/planes.hpp"

#include "jobs/memory_plan.hpp"
#include "kernels/core/device.hpp"

namespace ff::jobs {

holo::Share plan_planes(const Context& context, Index channels, Index frames, bool dry_run,
                        const std::function<Index(const holo::Share&)>& bytes) {
  std::vector<RankPlan> plans;
  for (int rank = 0; rank < context.world.size(); ++rank) {
    const holo::Share share(channels, frames, context.world.size(), rank);
    plans.push_back({fmt::format("{} plane(s) of {}", share.size(),
                                 describe_range("channels", share.channels())),
                     bytes(share)});
  }
  check_memory(context, plans, dry_run);
  if (context.world.size() > channels * frames) {
    context.console.note("only {} of the ranks have work: a rank takes whole frames of a channel",
                         channels * frames);
  }
  return {channels, frames, context.world.size(), context.world.rank()};
}

void for_each_plane(const Context& context, const std::string& label, const holo::Share& share,
                    const std::function<void(Index)>& work) {
  Progress progress(context.console, label);
  for (Index own = 0; own < share.size(); ++own) {
    work(own);
    synchronize(context.device());
    progress.update(static_cast<double>(own + 1) / static_cast<double>(share.size()));
  }
}

}  // namespace ff::jobs
