#pragma once

#include <cufft.h>

#include "kernels/core/gpu/cuda.hpp"

namespace ff {

inline void check(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  throw std::runtime_error(std::string("cuFFT failed while ") + action + ", with code " +
                           std::to_string(status));
}

/// A plan without a work area, so that the owner can count that memory and share it.
class CufftPlan {
 public:
  /// Over all axes of `signal` but the first, which counts the items. If they are `interleaved`,
  /// that axis is the fastest in memory.
  CufftPlan(const Shape& signal, cufftType type, bool interleaved = false) {
    std::vector<long long> sides(signal.begin() + 1, signal.end());
    long long* const layout = interleaved ? sides.data() : nullptr;
    const Index stride = interleaved ? signal[0] : 1;
    check(cufftCreate(&handle_), "creating a plan");
    check(cufftSetAutoAllocation(handle_, 0), "creating a plan");
    check(cufftMakePlanMany64(handle_, static_cast<int>(sides.size()), sides.data(), layout, stride,
                              1, layout, stride, 1, type, signal[0], &work_bytes_),
          "planning");
  }
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan() { cufftDestroy(handle_); }

  /// It queues on the executor's present stream.
  [[nodiscard]] cufftHandle handle() const {
    check(cufftSetStream(handle_, compute_stream()), "choosing a stream");
    return handle_;
  }
  [[nodiscard]] Index work_bytes() const { return static_cast<Index>(work_bytes_); }

 private:
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace ff
