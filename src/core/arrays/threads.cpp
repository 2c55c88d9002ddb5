#include "src/core/arrays/threads.hpp"

#include <omp.h>

#include <atomic>
#include <exception>

#include "src/core/run.hpp"

namespace ff {

void in_parallel(Index count, const std::function<void(Index)>& work, Index most_threads) {
  if (std::min(count, most_threads) <= 1 || omp_in_parallel() != 0) {
    for (Index number = 0; number < count; ++number) work(number);
    return;
  }
  std::atomic<Index> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const Run& run = Run::current();
  const Executor& executor = Executor::current();
  // The team keeps its size, since OpenMP would end and start threads to change it.
#pragma omp parallel default(none) \
    shared(count, work, most_threads, next, failed, failure, run, executor)
  if (omp_get_thread_num() < most_threads) {
    try {
      const Run::Scope scope(run, executor);
      for (Index number = next++; number < count && !failed; number = next++) work(number);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void use_threads(int count) {
  omp_set_num_threads(count);
}

}  // namespace ff
