#include "src/holo/planes.hpp"

#include "kernels/core/device.hpp"
#include "src/core/memory_plan.hpp"

namespace ff::holo {

Share plan_planes(const Run& run, Index channels, Index frames,
                  const std::function<Index(const Share&)>& bytes, Share::Order order) {
  const auto plan = [&](int ranks, int rank) {
    const Share share(channels, frames, ranks, rank, order);
    return RankPlan{fmt::format("{} plane(s) of {}", share.size(),
                                describe_range("channels", share.channels())),
                    bytes(share)};
  };
  check_memory(run, for_each_rank(plan));
  if (run.ranks_to_plan() > channels * frames) {
    run.log.note("only {} of the ranks have work: a rank takes whole frames of a channel",
                 channels * frames);
  }
  return {channels, frames, run.ranks_to_plan(), run.ranks.rank(), order};
}

void for_each_plane(const Run& run, const std::string& label, Index count,
                    const std::function<void(Index)>& work) {
  Progress progress(run.log, label);
  const auto rounds = static_cast<Index>(run.ranks.max(static_cast<double>(count)));
  for (Index own = 0; own < rounds; ++own) {
    if (own < count) work(own);
    synchronize(run.device());
    progress.update(static_cast<double>(own + 1) / static_cast<double>(rounds));
    run.checkpoints->poll();
  }
}

}  // namespace ff::holo
