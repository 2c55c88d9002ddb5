// Groups whose ranks are MPI's processes.
#pragma once

#include <mpi.h>

#include "comm/communicator.hpp"

namespace ff {

/// All ranks of the job. MPI must have started.
Communicator mpi_world();

/// The group's MPI_Comm, for libraries that need one. The group must be of MPI's ranks.
MPI_Comm mpi_handle(const Communicator& ranks);

/// The most values in one MPI call. MPI counts with int and makes its own copy of a message, so
/// longer arrays take several calls.
constexpr Index mpi_piece = Index{1} << 24;

std::unique_ptr<Channel> open_channel(Cpu, MPI_Comm ranks);
std::unique_ptr<Channel> open_channel(Cuda, MPI_Comm ranks);

}  // namespace ff
