// Reading on all of a rank's cores.
#pragma once

#include <limits>

#include "kernels/core/shape.hpp"

namespace ff {

/// Calls work(0), ..., work(count - 1) on up to that many threads, and throws the first failure.
/// Within such a call, it uses only the calling thread.
void in_parallel(Index count, const std::function<void(Index)>& work,
                 Index most_threads = std::numeric_limits<int>::max());

/// Sets the calling thread's OpenMP thread count. A new thread would otherwise use all cores,
/// including those of the node's other ranks.
void use_threads(int count);

/// About this many values are worth a thread, and stay in its cache while they are converted.
constexpr Index task_values = Index{1} << 17;

}  // namespace ff
