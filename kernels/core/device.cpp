#include "kernels/core/device.hpp"

#include <omp.h>
#include <sched.h>
#include <sys/resource.h>

#include <cstdlib>
#include <fstream>
#include <limits>

#include "kernels/core/control_group.hpp"

namespace ff {
namespace {

constexpr Device best_built = FOURFOLD_WITH_CUDA ? Device::cuda : Device::cpu;
constexpr Index unlimited = std::numeric_limits<Index>::max();

GpuCensus count_gpus(Cpu) {
  return {0, "this build has no CUDA"};
}
GpuIdentity identify_gpu(Cpu, int) {
  throw std::logic_error("this build has no CUDA");
}
std::string cuda_build(Cpu) {
  return "none";
}
void synchronize(Cpu) {}

Index node_memory() {
  std::ifstream table("/proc/meminfo");
  for (std::string word; table >> word;) {
    Index kilobytes = 0;
    if (word == "MemAvailable:" && table >> kilobytes) return kilobytes * 1024;
  }
  return unlimited;
}

Index free_memory(Cpu) {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  const auto own_limit = static_cast<Index>(std::min<rlim_t>(address_space.rlim_cur, unlimited));
  return std::min({node_memory(), control_group_memory().value_or(unlimited), own_limit});
}

}  // namespace

GpuCensus count_gpus() {
  return dispatch(best_built, [](auto backend) { return count_gpus(backend); });
}

GpuIdentity identify_gpu(int number) {
  return dispatch(best_built, [&](auto backend) { return identify_gpu(backend, number); });
}

std::string cuda_build() {
  return dispatch(best_built, [](auto backend) { return cuda_build(backend); });
}

void synchronize(Device device) {
  dispatch(device, [](auto backend) { synchronize(backend); });
}

Index free_memory(Device device) {
  return dispatch(device, [](auto backend) { return free_memory(backend); });
}

int cpu_threads() {
  return omp_get_max_threads();
}

void share_cores(int processes) {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return;
  omp_set_num_threads(std::max(1, omp_get_num_procs() / processes));
}

std::string core_set() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return {reinterpret_cast<const char*>(&cores), sizeof cores};
}

}  // namespace ff
