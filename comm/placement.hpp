#pragma once

#include <string>

namespace ff {

/// Where one rank computes.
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

}  // namespace ff
