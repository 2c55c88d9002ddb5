#include "jobs/holo/planes.hpp"

#include "jobs/memory_plan.hpp"
#include "jobs/output/checkpoints.hpp"
#include "kernels/core/device.hpp"

namespace ff::jobs {

holo::Share plan_planes(const Context& context, Index channels, Index frames, bool dry_run,
                        const std::function<Index(const holo::Share&)>& bytes) {
  const auto plan = [&](int ranks, int rank) {
    const holo::Share share(channels, frames, ranks, rank);
    return RankPlan{fmt::format("{} plane(s) of {}", share.size(),
                                describe_range("channels", share.channels())),
                    bytes(share)};
  };
  check_memory(context, for_each_rank(plan), dry_run);
  if (context.world.size() > channels * frames) {
    context.console.note("only {} of the ranks have work: a rank takes whole frames of a channel",
                         channels * frames);
  }
  return {channels, frames, context.world.size(), context.world.rank()};
}

void for_each_plane(const Context& context, const std::string& label, Index count,
                    const std::function<void(Index)>& work) {
  Progress progress(context.console, label);
  const auto rounds = static_cast<Index>(context.world.max(static_cast<double>(count)));
  for (Index own = 0; own < rounds; ++own) {
    if (own < count) work(own);
    synchronize(context.device());
    progress.update(static_cast<double>(own + 1) / static_cast<double>(rounds));
    context.checkpoints->poll();
  }
}

}  // namespace ff::jobs
