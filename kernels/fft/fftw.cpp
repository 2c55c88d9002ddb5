#include "kernels/fft/fftw.hpp"

#include <fftw3.h>

#include <mutex>

namespace ff {
namespace {

std::mutex planner_lock;

template <class Make, class Plan>
std::shared_ptr<void> locked_plan(Make make, void (*destroy)(Plan)) {
  std::unique_lock lock(planner_lock);
  const Plan plan = make();
  lock.unlock();
  ensure(plan != nullptr, "FFTW must find a plan");
  return {plan, [destroy](Plan done) {
            const std::scoped_lock again(planner_lock);
            destroy(done);
          }};
}

fftwf_complex* as_fftw(Cx* values) {
  return reinterpret_cast<fftwf_complex*>(values);
}
fftw_complex* as_fftw(ComplexDouble* values) {
  return reinterpret_cast<fftw_complex*>(values);
}
double* as_reals(ComplexDouble* values) {
  return reinterpret_cast<double*>(values);
}

constexpr unsigned any_alignment = FFTW_ESTIMATE | FFTW_UNALIGNED;

}  // namespace

FftwPlan<Cx, Cx> plan_lines(int length, int lines, FftSign sign, Cx* from, Cx* to) {
  const auto make = [&] {
    return fftwf_plan_many_dft(1, &length, lines, as_fftw(from), nullptr, lines, 1, as_fftw(to),
                               nullptr, lines, 1, static_cast<int>(sign),
                               FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
  };
  return {locked_plan(make, fftwf_destroy_plan), [](void* plan, Cx* in, Cx* out) {
            fftwf_execute_dft(static_cast<fftwf_plan>(plan), as_fftw(in), as_fftw(out));
          }};
}

FftwPlan<float, Cx> plan_real_forward(const std::vector<int>& sides, float* from, Cx* to) {
  const auto make = [&] {
    return fftwf_plan_dft_r2c(static_cast<int>(sides.size()), sides.data(), from, as_fftw(to),
                              any_alignment);
  };
  return {locked_plan(make, fftwf_destroy_plan), [](void* plan, float* in, Cx* out) {
            fftwf_execute_dft_r2c(static_cast<fftwf_plan>(plan), in, as_fftw(out));
          }};
}

FftwPlan<Cx, float> plan_real_inverse(const std::vector<int>& sides, Cx* from, float* to) {
  const auto make = [&] {
    return fftwf_plan_dft_c2r(static_cast<int>(sides.size()), sides.data(), as_fftw(from), to,
                              any_alignment);
  };
  return {locked_plan(make, fftwf_destroy_plan), [](void* plan, Cx* in, float* out) {
            fftwf_execute_dft_c2r(static_cast<fftwf_plan>(plan), as_fftw(in), out);
          }};
}

FftwPlan<ComplexDouble, ComplexDouble> plan_exact_line(int length, FftSign sign,
                                                       ComplexDouble* from, ComplexDouble* to) {
  const auto make = [&] {
    return fftw_plan_dft_1d(length, as_fftw(from), as_fftw(to), static_cast<int>(sign),
                            FFTW_ESTIMATE | FFTW_NO_SIMD);
  };
  return {locked_plan(make, fftw_destroy_plan),
          [](void* plan, ComplexDouble* in, ComplexDouble* out) {
            fftw_execute_dft(static_cast<fftw_plan>(plan), as_fftw(in), as_fftw(out));
          }};
}

// The real and the imaginary parts are two interleaved real lines.
FftwPlan<ComplexDouble, ComplexDouble> plan_exact_cosine(int length, ComplexDouble* line) {
  const auto make = [&] {
    const fftw_r2r_kind kind = FFTW_REDFT00;
    return fftw_plan_many_r2r(1, &length, 2, as_reals(line), nullptr, 2, 1, as_reals(line), nullptr,
                              2, 1, &kind, any_alignment);
  };
  return {locked_plan(make, fftw_destroy_plan),
          [](void* plan, ComplexDouble* in, ComplexDouble* out) {
            fftw_execute_r2r(static_cast<fftw_plan>(plan), as_reals(in), as_reals(out));
          }};
}

}  // namespace ff
