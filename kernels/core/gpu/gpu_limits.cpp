#include "kernels/core/gpu/gpu_limits.hpp"

#include <cstdlib>
#include <sstream>

#include "kernels/core/error.hpp"

namespace ff {

GpuLimits parse_gpu_limits(const char* text) {
  if (text == nullptr || *text == '\0') return {};
  constexpr int least_shared_bytes = 65536;  // of compute capability 7.5
  GpuLimits limits;
  char first = 0;
  char second = 0;
  std::istringstream numbers(text);
  numbers >> limits.block_shared_bytes >> first >> limits.multiprocessor_shared_bytes >> second >>
      limits.multiprocessors;
  if (numbers && numbers.eof() && first == ',' && second == ',' &&
      limits.block_shared_bytes >= least_shared_bytes &&
      limits.multiprocessor_shared_bytes >= limits.block_shared_bytes &&
      limits.multiprocessors > 0) {
    return limits;
  }
  throw InputError(
      std::string("FOURFOLD_TEST_GPU_LIMITS is \"") + text +
      "\", but takes the shared bytes of a block (from 65536 up), those of a multiprocessor, and "
      "the number of multiprocessors.\nSet it like 65536,65536,40, or unset it.");
}

const GpuLimits& gpu_limits() {
  static const GpuLimits limits = parse_gpu_limits(std::getenv("FOURFOLD_TEST_GPU_LIMITS"));
  return limits;
}

}  // namespace ff
