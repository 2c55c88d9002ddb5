#include "kernels/fft/fft.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/fft/fftw.hpp"

namespace ff {
namespace {

/// Plans the transform of a single item, and divides the items among the threads.
class FftwRealFft final : public RealFft {
 public:
  FftwRealFft(const View<float>& signal, const View<Complex>& spectrum)
      : signal_(signal.data()),
        spectrum_(cx(spectrum)),
        items_(signal.extent(0)),
        values_(signal.size() / items_),
        frequencies_(spectrum.size() / items_),
        sides_(signal.shape().begin() + 1, signal.shape().end()),
        forward_(plan_real_forward(sides_, signal_, spectrum_)),
        inverse_(plan_real_inverse(sides_, spectrum_, signal_)) {}

  void forward() override {
    for_each(Cpu{}, items_, [&](Index item) {
      forward_(signal_ + item * values_, spectrum_ + item * frequencies_);
    });
  }

  void inverse() override {
    for_each(Cpu{}, items_, [&](Index item) {
      inverse_(spectrum_ + item * frequencies_, signal_ + item * values_);
    });
  }

 private:
  float* signal_;
  Cx* spectrum_;
  Index items_;
  Index values_;
  Index frequencies_;
  std::vector<int> sides_;
  FftwPlan<float, Cx> forward_;
  FftwPlan<Cx, float> inverse_;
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
