// How a run divides a hologram's planes among its ranks, and works through them.
#pragma once

#include "src/core/run.hpp"
#include "src/holo/share.hpp"

namespace ff::holo {

/// Returns this rank's share, once every rank's `bytes` are known to fit. Collective.
Share plan_planes(const Run& run, Index channels, Index frames,
                  const std::function<Index(const Share&)>& bytes,
                  Share::Order order = Share::Order::by_channel);

/// Calls work(0), ..., work(count - 1) and shows progress. `count` may differ between ranks, which
/// poll the checkpointer together after each plane. Collective.
void for_each_plane(const Run& run, const std::string& label, Index count,
                    const std::function<void(Index)>& work);

}  // namespace ff::holo
