#include "api/c/runs.hpp"

#include <omp.h>
#include <pthread.h>

namespace ff::api {
namespace {

/// Neither OpenMP's threads nor CUDA's state come along into a forked child.
class Forks {
 public:
  static Forks& watched() {
    static Forks forks;
    return forks;
  }

  void check(int gpu) {
    if (forked_) omp_set_num_threads(1);
    if (gpu < 0) return;
    if (lost_gpu_)
      throw InputError(
          "this process was forked from one that had used CUDA, so it cannot.\nUse the CPU here, "
          "or start processes by spawning them.");
    used_gpu_ = true;
  }

  [[nodiscard]] bool has_lost_gpu() const { return lost_gpu_; }

 private:
  Forks() {
    pthread_atfork(nullptr, nullptr, [] {
      watched().forked_ = true;
      watched().lost_gpu_ = watched().used_gpu_.load();
    });
  }

  std::atomic<bool> forked_ = false;
  std::atomic<bool> used_gpu_ = false;
  std::atomic<bool> lost_gpu_ = false;
};

// A child also inherits the threads that the caller's other libraries had started.
[[maybe_unused]] const Forks& forks_from_the_start = Forks::watched();

}  // namespace

Run run_for(const fourfold_table& table, int gpu, void* stream) {
  if (gpu < -1)
    throw InputError(
        fmt::format("there is no device {}.\nGive -1 for the host, or a GPU's number.", gpu));
  check_forks(gpu);
  std::shared_ptr<MemoryPool> pool;
  if (table.allocate != nullptr && table.release != nullptr) {
    const auto allocate = [ask = table.allocate, gpu](Index bytes) {
      void* data = nullptr;
      ask(bytes, gpu, Executor::current().stream(), &data);
      return data;
    };
    pool = std::make_shared<MemoryPool>(MemoryPool{allocate, table.release});
  }
  Run run(Executor({gpu, stream, pool}));
  if (const fourfold_listener listen = table.listen) {
    run.log = Log({.note = [listen](const std::string& line) { listen(0, line.c_str()); },
                   .warning = [listen](const std::string& line) { listen(1, line.c_str()); }});
  }
  return run;
}

void check_forks(int gpu) {
  Forks::watched().check(gpu);
}

bool has_lost_gpu() {
  return Forks::watched().has_lost_gpu();
}

}  // namespace ff::api
