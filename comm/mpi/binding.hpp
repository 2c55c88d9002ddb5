// Which processor each rank computes on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "comm/communicator.hpp"

namespace ff {

struct Placement {
  std::string host;
  int threads = 1;
  int gpu = -1;  ///< as that rank numbers it; -1 on the CPU
  std::string gpu_name;
  std::string gpu_uuid;

  [[nodiscard]] bool shares_memory_with(const Placement& other) const {
    return host == other.host && gpu_uuid == other.gpu_uuid;
  }
};

struct Binding {
  Device device = Device::cpu;
  std::vector<Placement> ranks;
  std::string why_no_gpu;  ///< where the CPU was not asked for
};

/// Binds this rank to a GPU, or to its part of the cores. With no request, it uses GPUs where every
/// rank sees one. Collective.
Binding bind_devices(const Communicator& ranks, std::optional<Device> request, bool share_gpus);

/// The GPU of the node's rank `local_rank`. Where the launcher shows each rank one GPU, that is 0.
inline int gpu_for(int local_rank, int visible_gpus) {
  return local_rank % visible_gpus;
}

/// Throws InputError, with advice, where two ranks have the same GPU.
void refuse_shared_gpus(const std::vector<Placement>& ranks);

}  // namespace ff
