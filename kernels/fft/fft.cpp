#include "kernels/fft/fft.hpp"

#include <fftw3.h>

#include "kernels/core/elementwise.hpp"

namespace ff {
namespace {

/// One plan for one item, which the threads run on items of their own.
class FftwRealFft final : public RealFft {
 public:
  FftwRealFft(const View<float>& signal, const View<Complex>& spectrum)
      : signal_(signal.data()),
        spectrum_(reinterpret_cast<fftwf_complex*>(spectrum.data())),
        items_(signal.extent(0)),
        values_(signal.size() / items_),
        frequencies_(spectrum.size() / items_) {
    const std::vector<int> sides(signal.shape().begin() + 1, signal.shape().end());
    const auto axes = static_cast<int>(sides.size());
    // Items do not all have the alignment of the first.
    constexpr unsigned flags = FFTW_ESTIMATE | FFTW_UNALIGNED;
    forward_.reset(fftwf_plan_dft_r2c(axes, sides.data(), signal_, spectrum_, flags));
    inverse_.reset(fftwf_plan_dft_c2r(axes, sides.data(), spectrum_, signal_, flags));
    ensure(forward_ && inverse_, "FFTW must find a plan");
  }

  void forward() override {
    for_each(Cpu{}, items_, [&](Index item) {
      fftwf_execute_dft_r2c(forward_.get(), signal_ + item * values_,
                            spectrum_ + item * frequencies_);
    });
  }

  void inverse() override {
    for_each(Cpu{}, items_, [&](Index item) {
      fftwf_execute_dft_c2r(inverse_.get(), spectrum_ + item * frequencies_,
                            signal_ + item * values_);
    });
  }

 private:
  using Plan = std::unique_ptr<fftwf_plan_s, decltype(&fftwf_destroy_plan)>;

  float* signal_;
  fftwf_complex* spectrum_;
  Index items_;
  Index values_;
  Index frequencies_;
  Plan forward_{nullptr, fftwf_destroy_plan};
  Plan inverse_{nullptr, fftwf_destroy_plan};
};

std::unique_ptr<RealFft> plan_real_fft(Cpu, const View<float>& signal,
                                       const View<Complex>& spectrum) {
  return std::make_unique<FftwRealFft>(signal, spectrum);
}

}  // namespace

std::unique_ptr<RealFft> plan_real_fft(const View<float>& signal, const View<Complex>& spectrum) {
  Shape halved = signal.shape();
  halved.back() = halved.back() / 2 + 1;
  ensure(spectrum.shape() == halved, "a real transform of n values has n/2 + 1 frequencies");
  return dispatch(signal.device(),
                  [&](auto backend) { return plan_real_fft(backend, signal, spectrum); });
}

}  // namespace ff
