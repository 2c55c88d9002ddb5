#pragma once

#include "kernels/core/array.hpp"

namespace ff {

/// Sorts keys of `bits` bits, and moves the values with them. Equal keys keep their order.
/// Keys [run, n] must be in order from run to run already; the CPU sorts the runs side by side.
void sort_by_key(const View<std::uint64_t>& keys, const View<std::uint32_t>& values, int bits);

void sort_by_key(Cuda, const View<std::uint64_t>& keys, const View<std::uint32_t>& values,
                 int bits);

}  // namespace ff
