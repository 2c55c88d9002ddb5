#include "kernels/fft/fft.hpp"

#include <cufft.h>

#include "kernels/core/gpu/cuda.hpp"

namespace ff {
namespace {

void check(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  throw std::runtime_error(std::string("cuFFT failed while ") + action + ", with code " +
                           std::to_string(status));
}

/// A plan without a work area, so that the owner can count that memory and share it.
class CufftPlan {
 public:
  CufftPlan(const Shape& signal, cufftType type) {
    std::vector<long long> sides(signal.begin() + 1, signal.end());
    check(cufftCreate(&handle_), "creating a plan");
    check(cufftSetAutoAllocation(handle_, 0), "creating a plan");
    check(cufftMakePlanMany64(handle_, static_cast<int>(sides.size()), sides.data(), nullptr, 1, 0,
                              nullptr, 1, 0, type, signal[0], &work_bytes_),
          "planning");
    check(cufftSetStream(handle_, compute_stream()), "choosing a stream");
  }
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan() { cufftDestroy(handle_); }

  [[nodiscard]] cufftHandle handle() const { return handle_; }
  [[nodiscard]] Index work_bytes() const { return static_cast<Index>(work_bytes_); }

 private:
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
};

class CufftRealFft final : public RealFft {
 public:
  CufftRealFft(const View<float>& signal, const View<Complex>& spectrum)
      : signal_(signal.data()),
        spectrum_(reinterpret_cast<cufftComplex*>(spectrum.data())),
        forward_(signal.shape(), CUFFT_R2C),
        inverse_(signal.shape(), CUFFT_C2R),
        work_(allocate(Device::cuda,
                       std::max({forward_.work_bytes(), inverse_.work_bytes(), Index{1}}))) {
    check(cufftSetWorkArea(forward_.handle(), work_.get()), "setting the work area");
    check(cufftSetWorkArea(inverse_.handle(), work_.get()), "setting the work area");
  }

  void forward() override {
    check(cufftExecR2C(forward_.handle(), signal_, spectrum_), "transforming");
  }

  void inverse() override {
    check(cufftExecC2R(inverse_.handle(), spectrum_, signal_), "transforming back");
  }

 private:
  float* signal_;
  cufftComplex* spectrum_;
  CufftPlan forward_;
  CufftPlan inverse_;
  Memory work_;
};

}  // namespace

std::unique_ptr<RealFft> plan_real_fft(Cuda, const View<float>& signal,
                                       const View<Complex>& spectrum) {
  return std::make_unique<CufftRealFft>(signal, spectrum);
}

}  // namespace ff
