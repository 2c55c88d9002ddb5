// Which processor each rank computes on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "comm/placement.hpp"

namespace ff {

struct Binding {
  Device device = Device::cpu;
  std::vector<Placement> ranks;
  std::string why_no_gpu;  ///< the reason for falling back to the CPU; empty if it was asked for
};

/// Chooses this rank's GPU, and gives the rank its part of the node's cores. With no request, GPUs
/// are used if every rank sees one. Collective.
Binding bind_devices(const Communicator& ranks, std::optional<Device> request, bool share_gpus);

/// The GPU of the node's rank `local_rank`. Where the launcher shows each rank one GPU, that is 0.
inline int gpu_for(int local_rank, int visible_gpus) {
  return local_rank % visible_gpus;
}

/// Throws InputError, with advice, where two ranks have the same GPU.
void refuse_shared_gpus(const std::vector<Placement>& ranks);

}  // namespace ff
