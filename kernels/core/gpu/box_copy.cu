#include "kernels/core/gpu/box_copy.cuh"

#include <cuda.h>

#include <array>

namespace ff {
namespace {

/// The runtime has no such call, and the program does not link the driver.
decltype(&cuTensorMapEncodeTiled) box_describer() {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                         cudaEnableDefault),
        "looking for the copy engine");
#else
  check(cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault),
        "looking for the copy engine");
#endif
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
}

}  // namespace

BoxSource::BoxSource(const LayeredLines& array, int box_line_bytes, int box_lines) {
  static_assert(sizeof description_ == sizeof(CUtensorMap));
  if (gpu_attribute(cudaDevAttrComputeCapabilityMajor) < 9) return;
  static const auto describe = box_describer();
  const auto wide = [](Index count) { return static_cast<cuuint64_t>(count); };
  const std::array sizes{wide(array.line_bytes / word_bytes), wide(array.lines),
                         wide(array.layers)};
  const std::array strides{wide(array.line_stride), wide(array.layer_stride)};
  const std::array box{static_cast<cuuint32_t>(box_line_bytes / word_bytes),
                       static_cast<cuuint32_t>(box_lines), 1U};
  const std::array steps{1U, 1U, 1U};
  const CUresult status =
      describe(reinterpret_cast<CUtensorMap*>(description_), CU_TENSOR_MAP_DATA_TYPE_UINT64, 3,
               const_cast<void*>(array.data), sizes.data(), strides.data(), box.data(),
               steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
               CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS)
    throw std::runtime_error("CUDA failed while describing an array to the copy engine");
}

}  // namespace ff
