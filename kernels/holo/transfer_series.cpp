// With t(s) for T at the squared sine s = sy + sx, and m for half of the largest sy, the ratio
// t(sy + sx) / t(m + sx) turns slowly with sx. Interpolating it between Chebyshev's nodes x[r]
// gives
//   U[r] = t(sy + x[r]) / t(m + x[r]),  V[r] = t(m + sx) L[r](sx),  with Lagrange's polynomials L.
#include "kernels/holo/transfer_series.hpp"

#include <fftw3.h>

#include <memory>
#include <numeric>

namespace ff::holo {
namespace {

using Factor = std::complex<double>;

class Interpolation {
 public:
  Interpolation(const Transfer& transfer, int terms)
      : transfer_(transfer),
        most_down_(std::pow(transfer.wavelength / 2 / transfer.down.pitch, 2)),
        most_across_(std::pow(transfer.wavelength / 2 / transfer.across.pitch, 2)) {
    for (int r = 0; r < terms; ++r) {
      const double angle = M_PI * (r + 0.5) / terms;
      nodes_.push_back(most_across_ * (1 + std::cos(angle)) / 2);
      weights_.push_back(r % 2 == 0 ? std::sin(angle) : -std::sin(angle));
    }
  }

  /// U, at a part of the Nyquist frequency.
  [[nodiscard]] std::vector<Factor> down(double part) const {
    std::vector<Factor> factors;
    for (const double node : nodes_) {
      factors.push_back(
          wave(turns(most_down_ * part * part + node) - turns(most_down_ / 2 + node)));
    }
    return factors;
  }

  /// V, by the barycentric formula.
  [[nodiscard]] std::vector<Factor> across(double part) const {
    constexpr double on_node = 1e-200;
    const double sx = most_across_ * part * part;
    std::vector<Factor> factors;
    double sum = 0;
    for (std::size_t r = 0; r < nodes_.size(); ++r) {
      sum += factors.emplace_back(weights_[r] / (sx - nodes_[r] + on_node)).real();
    }
    const Factor common = at(most_down_ / 2 + sx) / sum;
    for (Factor& factor : factors) factor *= common;
    return factors;
  }

  /// The error peaks between the nodes, at either end of the vertical frequencies. It is NaN where
  /// there are evanescent waves, which is within no limit.
  [[nodiscard]] bool is_within(double limit) const {
    const auto terms = static_cast<double>(nodes_.size());
    for (const double end : {0, 1}) {
      const std::vector<Factor> u = down(end);
      for (std::size_t gap = 0; gap <= nodes_.size(); ++gap) {
        const double part = std::cos(M_PI / 2 * static_cast<double>(gap) / terms);
        const Factor sum = std::inner_product(u.begin(), u.end(), across(part).begin(), Factor());
        if (!(std::abs(sum - at(most_down_ * end + most_across_ * part * part)) <= limit))
          return false;
      }
    }
    return true;
  }

 private:
  [[nodiscard]] double turns(double s) const {
    return -transfer_.waves() * s / (1 + std::sqrt(1 - s));
  }

  [[nodiscard]] Factor at(double s) const {
    return wave(turns(s) + (transfer_.carrier ? std::remainder(transfer_.waves(), 1) : 0));
  }

  static Factor wave(double turns) {
    const double angle = 2 * M_PI * (turns - std::rint(turns));
    return {std::cos(angle), std::sin(angle)};
  }

  Transfer transfer_;
  double most_down_;
  double most_across_;
  std::vector<double> nodes_;
  std::vector<double> weights_;
};

/// Lines [term, place], unnormalised.
void transform_terms(std::vector<Factor>& lines, Index length, int sign) {
  const auto size = static_cast<int>(length);
  auto* const data = reinterpret_cast<fftw_complex*>(lines.data());
  const std::unique_ptr<fftw_plan_s, decltype(&fftw_destroy_plan)> plan(
      fftw_plan_many_dft(1, &size, static_cast<int>(std::ssize(lines) / length), data, nullptr, 1,
                         size, data, nullptr, 1, size, sign, FFTW_ESTIMATE),
      fftw_destroy_plan);
  ensure(plan != nullptr, "FFTW must find a plan");
  fftw_execute(plan.get());
}

}  // namespace

std::optional<int> series_terms(const Transfer& transfer) {
  if (transfer.band_limit || std::isfinite(transfer.down.window.radius) ||
      std::isfinite(transfer.across.window.radius))
    return std::nullopt;
  for (int terms = 1; terms <= most_series_terms; terms += 1 + terms / 16) {
    if (Interpolation(transfer, terms).is_within(1e-7)) return terms;
  }
  return std::nullopt;
}

std::vector<Cx> series_factors(const Transfer& transfer, const Shape& field, const Shape& padded,
                               const Shape& moved) {
  const int terms = series_terms(transfer).value_or(0);
  ensure(terms > 0 && moved[0] >= 2 * field[0] && moved[1] >= 2 * field[1],
         "a series must converge, and have room for its response");
  const Interpolation series(transfer, terms);
  std::vector<Cx> factors(terms * (moved[0] + moved[1]));
  for (const std::size_t axis : {0, 1}) {
    const Index from = padded[axis];
    const Index to = moved[axis];
    std::vector<Factor> before(terms * from);
    for (Index bin = 0; 2 * bin <= from; ++bin) {
      const double part = 2 * static_cast<double>(bin) / static_cast<double>(from);
      const std::vector<Factor> values = axis == 0 ? series.down(part) : series.across(part);
      for (int r = 0; r < terms; ++r) {
        before[r * from + bin] = before[r * from + (from - bin) % from] = values[r];
      }
    }
    transform_terms(before, from, FFTW_BACKWARD);
    std::vector<Factor> after(terms * to);
    for (int r = 0; r < terms; ++r) {
      for (Index offset = 0; offset < field[axis]; ++offset) {
        after[r * to + offset] = after[r * to + (to - offset) % to] =
            before[r * from + offset] / static_cast<double>(from * to);
      }
    }
    transform_terms(after, to, FFTW_FORWARD);
    for (Index i = 0; i < terms * to; ++i) {
      factors[i / to * (moved[0] + moved[1]) + (axis == 0 ? 0 : moved[0]) + i % to] = {
          static_cast<float>(after[i].real()), static_cast<float>(after[i].imag())};
    }
  }
  return factors;
}

}  // namespace ff::holo
