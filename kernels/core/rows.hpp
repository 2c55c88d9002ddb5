// Loops in which a team of threads works on each row, written once for both back ends. A body has
// `template <class Team> FF_KERNEL void operator()(Index row, Team team) const`. Member
// `team.member()` takes every `Team::size`th element, and all members make each collective call.
// A .cu file includes rows.cuh and instantiates the Cuda overload for each body.
#pragma once

#include "kernels/core/backend.hpp"
#include "kernels/core/shape.hpp"

namespace ff {

/// On the CPU, one thread takes a whole row.
struct TeamOfOne {
  using Sum = double;  ///< for one member's part of a sum
  static constexpr int size = 1;

  [[nodiscard]] static int member() { return 0; }
  [[nodiscard]] static double sum(double value) { return value; }
  [[nodiscard]] static float max(float value) { return value; }
  [[nodiscard]] static int min(int value) { return value; }
};

template <class Body>
void for_each_row(Cuda, Index rows, Body body);

template <class Body>
void for_each_row(Cpu, Index rows, Body body) {
#pragma omp parallel for firstprivate(body) schedule(static, 1)
  for (Index row = 0; row < rows; ++row) body(row, TeamOfOne{});
}

template <class Body>
void for_each_row(Device device, Index rows, Body body) {
  if (rows > 0) dispatch(device, [&](auto backend) { for_each_row(backend, rows, body); });
}

}  // namespace ff
