#include "src/mri/field_factors.hpp"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <numbers>

#include "kernels/core/elementwise.hpp"

namespace ff::mri {
namespace {

struct Interval {
  explicit Interval(const std::vector<double>& values) {
    const auto [least, most] = std::ranges::minmax(values);
    middle = (least + most) / 2;
    half = (most - least) / 2;
  }

  /// From -1 to 1.
  [[nodiscard]] double place_of(double value) const {
    return half > 0 ? (value - middle) / half : 0;
  }

  double middle;
  double half;
};

/// The eigenfunctions of exp(-i c u v) = cos(c u v) - i sin(c u v), strongest first. The cosine has
/// the even ones and the sine the odd ones. They are found on the positive Chebyshev nodes, whose
/// crowding at the ends evens out the error.
class Profiles {
 public:
  explicit Profiles(double c) : c_(c), nodes_(static_cast<Index>(c / 2) + 24) {
    const Index count = nodes_.size();
    for (Index i = 0; i < count; ++i)
      nodes_[i] = std::cos(std::numbers::pi * (static_cast<double>(i) + 0.5) /
                           static_cast<double>(2 * count));
    const Eigen::ArrayXXd phases = c * nodes_ * nodes_.transpose();
    for (const bool odd : {false, true}) {
      const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
          odd ? Eigen::MatrixXd(phases.sin()) : Eigen::MatrixXd(phases.cos()));
      for (Index i = 0; i < count; ++i) {
        const double value = solver.eigenvalues()[i];
        if (std::abs(value) > 1e-8) terms_.push_back({odd, value, solver.eigenvectors().col(i)});
      }
    }
    std::ranges::sort(terms_, std::greater<>(),
                      [](const Term& term) { return std::abs(term.value); });
  }

  [[nodiscard]] Index count() const { return std::ssize(terms_); }

  [[nodiscard]] std::complex<double> coefficient(Index term) const {
    return terms_[term].value * (terms_[term].odd ? std::complex<double>(0, -1) : 1);
  }

  /// The first `terms` profiles [place, term] at `places` evenly spaced ones, by the eigenvalue
  /// equation.
  [[nodiscard]] Eigen::MatrixXd table(Index places, Index terms) const {
    const Eigen::ArrayXXd phases =
        c_ * Eigen::VectorXd::LinSpaced(places, -1, 1) * nodes_.transpose();
    const Eigen::MatrixXd cosines = phases.cos();
    const Eigen::MatrixXd sines = phases.sin();
    Eigen::MatrixXd values(places, terms);
    for (Index l = 0; l < terms; ++l)
      values.col(l) = (terms_[l].odd ? sines : cosines) * terms_[l].vector / terms_[l].value;
    return values;
  }

  /// The fewest terms within the tolerance, at most `most`, and their largest error.
  [[nodiscard]] std::pair<Index, double> truncate(double tolerance, Index most) const {
    const Index places = 8 * nodes_.size() + 1;
    const Eigen::VectorXd u = Eigen::VectorXd::LinSpaced(places, -1, 1);
    const Eigen::ArrayXXd phases = c_ * u * u.transpose();
    const Eigen::MatrixXd values = table(places, std::min(most, count()));
    std::array<Eigen::MatrixXd, 2> left{phases.cos(), phases.sin()};
    for (Index l = 0;; ++l) {
      left.at(terms_[l].odd ? 1 : 0) -= terms_[l].value * values.col(l) * values.col(l).transpose();
      const double error =
          std::sqrt((left[0].array().square() + left[1].array().square()).maxCoeff());
      if (error <= tolerance || l + 1 == values.cols()) return {l + 1, error};
    }
  }

 private:
  struct Term {
    bool odd;
    double value;
    Eigen::VectorXd vector;
  };

  double c_;
  Eigen::VectorXd nodes_;
  std::vector<Term> terms_;
};

/// `turns` gives the carrier's phase at a value.
template <class Turns>
std::vector<nufft::TermPoint> points_of(const std::vector<double>& values, const Interval& range,
                                        Index knots, Turns turns) {
  std::vector<nufft::TermPoint> points(values.size());
  for_each(Cpu{}, std::ssize(values), [&](Index i) {
    const double place = (range.place_of(values[i]) + 1) / 2 * static_cast<double>(knots - 1);
    const Index knot = std::clamp<Index>(static_cast<Index>(place), 0, knots - 2);
    points[i] = {turn(turns(values[i])), static_cast<int>(knot),
                 static_cast<float>(place - static_cast<double>(knot))};
  });
  return points;
}

}  // namespace

FieldFactors::FieldFactors(const std::vector<double>& seconds, const std::vector<double>& hertz,
                           double tolerance, std::optional<Index> terms) {
  const Interval time(seconds);
  const Interval frequency(hertz);
  const double cycles = 4 * time.half * frequency.half;
  constexpr double most_cycles = 100;  // they take about as many terms, and up to 16 more
  if (!(cycles <= most_cycles)) {
    throw InputError(fmt::format(
        "the field map spans {:.4g} Hz and the times {:.4g} s, which makes {:.4g} cycles, over the "
        "limit of {}.\nCheck that they are in Hz and seconds; --field-scale converts the map.",
        2 * frequency.half, 2 * time.half, cycles, most_cycles));
  }
  const double c = std::numbers::pi / 2 * cycles;
  const Profiles all(c);
  // Linear interpolation between n knots costs (c / n)^2, which gets a tenth of the tolerance.
  const auto [count, truncation] =
      all.truncate(terms ? 0 : 0.9 * tolerance, terms.value_or(most_field_terms));
  const Index knots = 3 + static_cast<Index>(c * std::sqrt(10 / tolerance));
  error = truncation + tolerance / 10;
  const Eigen::MatrixXf table = all.table(knots, count).cast<float>();
  profiles.assign(table.data(), table.data() + table.size());
  coefficients.reserve(count);
  for (Index l = 0; l < count; ++l) {
    const Complex value(all.coefficient(l));
    coefficients.push_back({value.real(), value.imag()});
  }
  samples = points_of(seconds, time, knots, [&](double t) { return -frequency.middle * t; });
  voxels = points_of(hertz, frequency, knots,
                     [&](double f) { return -(f - frequency.middle) * time.middle; });
}

}  // namespace ff::mri
