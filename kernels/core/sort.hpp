#pragma once

#include "kernels/core/array.hpp"

namespace ff {

/// Sorts keys of `bits` bits, and moves the values with them. Equal keys keep their order. If the
/// keys are [run, n], no key may exceed any in a later run, since the CPU sorts the runs
/// separately.
void sort_by_key(const View<std::uint64_t>& keys, const View<std::uint32_t>& values, int bits);

void sort_by_key(Cuda, const View<std::uint64_t>& keys, const View<std::uint32_t>& values,
                 int bits);

}  // namespace ff
