#include "comm/mpi/libraries.hpp"

#include <fmt/format.h>
#include <mpi.h>
#if FOURFOLD_WITH_CUDA
#include <nccl.h>
#endif

#include <array>

namespace ff {

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string whole = text.data();
  return whole.substr(0, whole.find_first_of(",\n"));
}

std::string nccl_version() {
#if FOURFOLD_WITH_CUDA
  int version = 0;
  ncclGetVersion(&version);
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
#else
  return "none";
#endif
}

}  // namespace ff
