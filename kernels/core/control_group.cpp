#include "kernels/core/control_group.hpp"

#include <fstream>
#include <string>

namespace ff {

// A line of /proc/self/cgroup is NUMBER:CONTROLLERS:/GROUP. Version 2 names no controllers. Version
// 1 has a line for each set of them, and a folder of that name.
std::optional<Index> control_group_memory(const std::filesystem::path& root) {
  std::optional<Index> limit;
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string number, controllers, name; std::getline(lines, number, ':') &&
                                              std::getline(lines, controllers, ':') &&
                                              std::getline(lines, name);) {
    const bool version_2 = controllers.empty();
    if (!version_2 && ("," + controllers + ",").find(",memory,") == std::string::npos) continue;
    const std::filesystem::path top = root / "sys/fs/cgroup" / controllers;
    const char* const file = version_2 ? "memory.max" : "memory.limit_in_bytes";
    // A container may show its own group as the top, so a missing folder does not end the walk.
    for (auto group = std::filesystem::path(name).relative_path();; group = group.parent_path()) {
      Index bytes = 0;
      if (std::ifstream(top / group / file) >> bytes)
        limit = std::min(limit.value_or(bytes), bytes);
      if (group.empty()) break;
    }
  }
  return limit;
}

}  // namespace ff
