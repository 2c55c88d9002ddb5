#include "kernels/core/gpu/gpu_checks.hpp"

namespace ff {
namespace {

std::string cuda_failure(Cpu) {
  return {};
}
GpuTrial try_gpu(Cpu) {
  throw std::logic_error("no GPU is selected");
}

}  // namespace

std::string cuda_failure() {
  return dispatch(FOURFOLD_WITH_CUDA ? Device::cuda : Device::cpu,
                  [](auto backend) { return cuda_failure(backend); });
}

GpuTrial try_gpu() {
  return dispatch(Device::cuda, [](auto backend) { return try_gpu(backend); });
}

}  // namespace ff
