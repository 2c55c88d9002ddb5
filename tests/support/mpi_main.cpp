// Tests of the libraries. Suites named Ranks... use every rank that mpirun starts.
#include <gtest/gtest.h>

#include "comm/mpi/binding.hpp"
#include "comm/mpi/mpi_transport.hpp"
#include "comm/mpi/session.hpp"
#include "src/core/run.hpp"

int main(int argc, char** argv) {
  const ff::Session session;
  testing::InitGoogleTest(&argc, argv);
  const ff::Communicator world = ff::mpi_world();
  if (world.rank() > 0) GTEST_FLAG_SET(brief, true);
  const ff::Binding binding = ff::bind_devices(world, std::nullopt, true);
  const ff::Run run(ff::Executor({.gpu = binding.ranks.at(world.rank()).gpu}));
  const ff::Run::Scope scope(run);
  return world.allreduce(RUN_ALL_TESTS()) == 0 ? 0 : 1;
}
