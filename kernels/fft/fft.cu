#include "kernels/fft/fft.hpp"

#include "kernels/fft/cufft_plan.cuh"

namespace ff {
namespace {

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
