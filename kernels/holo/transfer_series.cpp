// Write t(s) for T at the squared sine s = sy + sx, the sum of a vertical and a horizontal part,
// and m for half of the largest sy. The phase of t(sy + sx) / t(m + sx) varies slowly with sx.
// Interpolating that ratio in sx between Chebyshev nodes x[r], with Lagrange polynomials L[r],
// gives
//   U[r] = t(sy + x[r]) / t(m + x[r]),  V[r] = t(m + sx) L[r](sx).
#include "kernels/holo/transfer_series.hpp"

#include "kernels/fft/fftw.hpp"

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

  /// U[r], at the fraction `part` of the Nyquist frequency.
  [[nodiscard]] Factor down(int r, double part) const {
    return wave(turns(most_down_ * part * part + nodes_[r]) - turns(most_down_ / 2 + nodes_[r]));
  }

  /// By the barycentric formula, V[r] is this weight times shared_across.
  [[nodiscard]] double weight_across(int r, double part) const {
    constexpr double on_node = 1e-200;
    return weights_[r] / (most_across_ * part * part - nodes_[r] + on_node);
  }

  [[nodiscard]] Factor shared_across(double part) const {
    double sum = 0;
    for (int r = 0; r < terms(); ++r) sum += weight_across(r, part);
    return at(most_down_ / 2 + most_across_ * part * part) / sum;
  }

  /// Checks the error where it peaks: between the nodes, at both ends of the vertical frequencies.
  /// With evanescent waves the error is NaN, which fails the check.
  [[nodiscard]] bool is_within(double limit) const {
    std::vector<Factor> u(terms());
    for (const double end : {0, 1}) {
      for (int r = 0; r < terms(); ++r) u[r] = down(r, end);
      for (int gap = 0; gap <= terms(); ++gap) {
        const double part = std::cos(M_PI / 2 * gap / terms());
        Factor sum = 0;
        for (int r = 0; r < terms(); ++r) sum += u[r] * weight_across(r, part);
        const Factor exact = at(most_down_ * end + most_across_ * part * part);
        if (!(std::abs(sum * shared_across(part) - exact) <= limit)) return false;
      }
    }
    return true;
  }

 private:
  [[nodiscard]] int terms() const { return static_cast<int>(nodes_.size()); }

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

/// The unnormalised transform of an even line.
class EvenTransform {
 public:
  EvenTransform(Index length, FftSign sign)
      : line_(length),
        result_(length),
        plan_(plan_exact_line(static_cast<int>(length), sign, line_.data(), result_.data())) {}

  /// value(i) gives the places i and -i. The result holds until the next call.
  template <class Value>
  const std::vector<Factor>& of(Value value) {
    const Index length = std::ssize(line_);
    for (Index i = 0; i <= length / 2; ++i) line_[i] = line_[(length - i) % length] = value(i);
    plan_(line_.data(), result_.data());
    return result_;
  }

 private:
  std::vector<Factor> line_;
  std::vector<Factor> result_;
  FftwPlan<Factor, Factor> plan_;
};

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
    const auto part = [&](Index bin) {
      return 2 * static_cast<double>(bin) / static_cast<double>(from);
    };
    std::vector<Factor> shared(axis == 0 ? 0 : from / 2 + 1);
    for (Index bin = 0; bin < std::ssize(shared); ++bin)
      shared[bin] = series.shared_across(part(bin));
    EvenTransform inverse(from, FftSign::inverse);
    EvenTransform forward(to, FftSign::forward);
    for (int r = 0; r < terms; ++r) {
      const std::vector<Factor>& response = inverse.of([&](Index bin) {
        return axis == 0 ? series.down(r, part(bin))
                         : shared[bin] * series.weight_across(r, part(bin));
      });
      const std::vector<Factor>& spectrum = forward.of([&](Index offset) {
        return offset < field[axis] ? response[offset] / static_cast<double>(from * to) : Factor();
      });
      Cx* next = &factors[r * (moved[0] + moved[1]) + (axis == 0 ? 0 : moved[0])];
      for (const Factor value : spectrum)
        *next++ = {static_cast<float>(value.real()), static_cast<float>(value.imag())};
    }
  }
  return factors;
}

}  // namespace ff::holo
