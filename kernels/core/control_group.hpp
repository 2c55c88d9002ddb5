// The limit on memory that SLURM or a container sets through Linux's control groups.
#pragma once

#include <filesystem>
#include <optional>

#include "kernels/core/shape.hpp"

namespace ff {

/// The least limit, in bytes, on this process's control group or on one above it, in version 1 or
/// 2. `root` is the folder that holds proc/ and sys/.
std::optional<Index> control_group_memory(const std::filesystem::path& root = "/");

}  // namespace ff
