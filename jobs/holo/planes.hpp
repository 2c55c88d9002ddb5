// How a job divides a hologram's planes among its ranks, and works through them.
#pragma once

#include "jobs/job.hpp"
#include "src/holo/share.hpp"

namespace ff::jobs {

/// Returns this rank's share, once every rank's `bytes` are known to fit. Collective.
holo::Share plan_planes(const Context& context, Index channels, Index frames, bool dry_run,
                        const std::function<Index(const holo::Share&)>& bytes);

/// Shows progress. The ranks take a plane each, and then poll the checkpoints together.
void for_each_plane(const Context& context, const std::string& label, Index count,
                    const std::function<void(Index)>& work);

}  // namespace ff::jobs
