// The versions of the libraries that ranks talk through.
#pragma once

#include <string>

namespace ff {

std::string mpi_version();

/// "none" in a build without CUDA.
std::string nccl_version();

}  // namespace ff
