#include "kernels/core/fft.hpp"

#include <fftw3.h>

#include "kernels/core/elementwise.hpp"

namespace ff {
namespace {

/// One plan for one row, which the threads run on rows of their own.
class FftwRealFft final : public RealFft {
 public:
  FftwRealFft(const View<float>& signal, const View<Complex>& spectrum)
      : signal_(signal.data()),
        spectrum_(reinterpret_cast<fftwf_complex*>(spectrum.data())),
        rows_(signal.extent(0)),
        length_(signal.extent(1)),
        forward_(fftwf_plan_dft_r2c_1d(static_cast<int>(length_), signal_, spectrum_, flags),
                 fftwf_destroy_plan),
        inverse_(fftwf_plan_dft_c2r_1d(static_cast<int>(length_), spectrum_, signal_, flags),
                 fftwf_destroy_plan) {
    ensure(forward_ && inverse_, "FFTW must find a plan");
  }

  void forward() override {
    for_each(Cpu{}, rows_, [&](Index row) {
      fftwf_execute_dft_r2c(forward_.get(), signal_ + row * length_, spectrum_row(row));
    });
  }

  void inverse() override {
    for_each(Cpu{}, rows_, [&](Index row) {
      fftwf_execute_dft_c2r(inverse_.get(), spectrum_row(row), signal_ + row * length_);
    });
  }

 private:
  using Plan = std::unique_ptr<fftwf_plan_s, decltype(&fftwf_destroy_plan)>;

  // Rows of n/2 + 1 values do not all have the alignment of the first.
  static constexpr unsigned flags = FFTW_ESTIMATE | FFTW_UNALIGNED;

  [[nodiscard]] fftwf_complex* spectrum_row(Index row) const {
    return spectrum_ + row * (length_ / 2 + 1);
  }

  float* signal_;
  fftwf_complex* spectrum_;
  Index rows_;
  Index length_;
  Plan forward_;
  Plan inverse_;
};

std::unique_ptr<RealFft> plan_real_fft(Cpu, const View<float>& signal,
                                       const View<Complex>& spectrum) {
  return std::make_unique<FftwRealFft>(signal, spectrum);
}

}  // namespace

std::unique_ptr<RealFft> plan_real_fft(const View<float>& signal, const View<Complex>& spectrum) {
  ensure(spectrum.shape() == Shape{signal.extent(0), signal.extent(1) / 2 + 1},
         "a real transform of n values has n/2 + 1 frequencies");
  return dispatch(signal.device(),
                  [&](auto backend) { return plan_real_fft(backend, signal, spectrum); });
}

}  // namespace ff
