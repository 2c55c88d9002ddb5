// The two libraries that sum arrays over ranks.
#pragma once

#include <mpi.h>

#include <memory>

#include "kernels/core/array.hpp"

namespace ff {

class SumChannel {
 public:
  virtual ~SumChannel() = default;
  virtual void start(const View<float>& values) = 0;
  virtual void finish() = 0;
};

/// MPI counts with int, and copies a message once more; so longer arrays go in pieces of this many.
constexpr Index mpi_piece = Index{1} << 24;

std::unique_ptr<SumChannel> open_channel(Cpu, MPI_Comm ranks);
std::unique_ptr<SumChannel> open_channel(Cuda, MPI_Comm ranks);

}  // namespace ff
