#include "src/mri/calibrate/delay_fit.hpp"

#include <Eigen/Cholesky>
#include <numbers>

#include "kernels/core/matrix.hpp"
#include "src/mri/calibrate/excerpt.hpp"
#include "src/mri/calibrate/spokes.hpp"

namespace ff::mri {
namespace {

constexpr Index most_spokes = 96;
constexpr Index most_fitted_coils = 12;
constexpr Index most_pairs = 1024;

/// Spokes are tabulated this many samples to either side of their middle, where delays of 3 make
/// them cross.
constexpr double table_reach = 8;
constexpr Index table_points = 401;

using Numbers = Eigen::Matrix<double, Delays::in_plane, 1>;

struct SampledSpoke {
  Spoke line;
  Index series;
  Index group;                   ///< only spokes of one group have the same contrast
  std::vector<Complex> table{};  ///< [point, coil]
};

/// From up to 8 series. Frames of few spokes are pooled with their neighbours.
std::vector<SampledSpoke> spokes_of(const ScanInput& input, Index slice) {
  const Range series = input.slices[slice];
  std::vector<SampledSpoke> spokes;
  for (Index group = 0; group < 8; ++group) {
    const Range own = share_of(series, 8, static_cast<int>(group));
    const Index first = std::ssize(spokes);
    for (Index number = own.begin; number < own.end && std::ssize(spokes) - first < fewest_spokes;
         ++number) {
      const Series& one = input.scan.series[number];
      const Labels& leader = input.scan.series[own.begin].labels;
      if (one.labels.contrast != leader.contrast || one.labels.set != leader.set) break;
      const std::vector<Spoke> lines = find_spokes(input.geometry.trajectory(input.scan, one));
      if (lines.empty()) return spokes;
      for (const Spoke& line : lines) spokes.push_back({line, number, group});
    }
  }
  return spokes;
}

/// Interpolates each spoke by sincs, and drops those that are all zeros.
void tabulate(const View<const Complex>& samples, std::vector<SampledSpoke>& spokes) {
  const Index coils = samples.extent(0);
  const Complex* next = samples.data();
  for (SampledSpoke& spoke : spokes) {
    const Index length = spoke.line.samples.size();
    std::vector<Complex> values(length * coils);
    for (Index i = 0; i < length * coils; ++i)
      values[i] = next[i % coils * samples.extent(1) + i / coils];
    next += length;
    const Index middle = std::lround(spoke.line.middle) * coils;
    if (std::all_of(&values[middle], &values[middle] + coils,
                    [](Complex value) { return value == Complex(); }))
      continue;
    std::vector<Complex> sincs(table_points * length);
    for (Index point = 0; point < table_points; ++point) {
      const double place = spoke.line.middle +
                           table_reach * (2 * static_cast<double>(point) / (table_points - 1) - 1);
      double sine = std::sin(std::numbers::pi * place) / std::numbers::pi;
      for (Index i = 0; i < length; ++i, sine = -sine) {
        const double distance = place - static_cast<double>(i);
        sincs[point * length + i] =
            static_cast<float>(std::abs(distance) < 1e-6 ? 1 : sine / distance);
      }
    }
    spoke.table.resize(table_points * coils);
    multiply({view_of(sincs).reshaped({table_points, length})},
             {view_of(values).reshaped({length, coils})}, view_of(spoke.table));
  }
  std::erase_if(spokes, [](const SampledSpoke& spoke) { return spoke.table.empty(); });
}

using SpokePair = std::array<const SampledSpoke*, 2>;

double cross_product(const KPoint& a, const KPoint& b) {
  return a.x * b.y - a.y * b.x;
}

/// Those that are 45 to 135 degrees apart.
std::vector<SpokePair> crossing_pairs(const std::vector<SampledSpoke>& spokes) {
  std::vector<SpokePair> pairs;
  for (const SampledSpoke& one : spokes) {
    for (const SampledSpoke* other = spokes.data(); other < &one; ++other) {
      const double sine = cross_product(one.line.step, other->line.step) /
                          length_of(one.line.step) / length_of(other->line.step);
      if (one.group == other->group && std::abs(sine) > 0.7) pairs.push_back({&one, other});
    }
  }
  return some_of(pairs, most_pairs);
}

/// The differences p - q, scaled so that their squared norm is E. The spokes i and j cross where
/// a d_i - a' d_j = S (d_j - d_i) + o_j - o_i, for their steps d and their points o nearest to 0.
Eigen::VectorXcd mismatch(const std::vector<SpokePair>& pairs, const Numbers& numbers) {
  const Index coils = std::ssize(pairs[0][0]->table) / table_points;
  const auto values_at = [&](const SampledSpoke& spoke, double place, Eigen::VectorXcd& values) {
    const double point =
        std::clamp((place / table_reach + 1) / 2, 0.0, 1 - 1e-9) * (table_points - 1);
    const Complex* const lower = &spoke.table[static_cast<Index>(point) * coils];
    const double fraction = point - std::floor(point);
    const KPoint d = spoke.line.step;
    const std::complex<double> phase =
        std::polar(1.0, -(numbers[3] * d.x + numbers[4] * d.y) / length_of(d));
    for (Index coil = 0; coil < coils; ++coil)
      values[coil] = (1 - fraction) * std::complex<double>(lower[coil]) +
                     fraction * std::complex<double>(lower[coils + coil]);
    values *= phase;
  };
  Eigen::VectorXcd differences(std::ssize(pairs) * coils);
  Eigen::VectorXcd p(coils);
  Eigen::VectorXcd q(coils);
  double energy = 0;
  for (Index i = 0; i < std::ssize(pairs); ++i) {
    const Spoke& one = pairs[i][0]->line;
    const Spoke& other = pairs[i][1]->line;
    const KPoint d = other.step - one.step;
    const KPoint o = other.nearest - one.nearest;
    const KPoint side{numbers[0] * d.x + numbers[2] * d.y + o.x,
                      numbers[2] * d.x + numbers[1] * d.y + o.y, 0};
    const double area = cross_product(one.step, other.step);
    values_at(*pairs[i][0], cross_product(side, other.step) / area, p);
    values_at(*pairs[i][1], cross_product(side, one.step) / area, q);
    differences.segment(i * coils, coils) = p - q;
    energy += p.squaredNorm() + q.squaredNorm();
  }
  return differences / std::sqrt(energy);
}

/// The best S = s I for s from -3 to 3.
Numbers equal_delays(const std::vector<SpokePair>& pairs) {
  const std::vector<SpokePair> few = some_of(pairs, 128);
  Numbers best = Numbers::Zero();
  double least = mismatch(few, best).squaredNorm();
  for (int tenths = -30; tenths <= 30; ++tenths) {
    const Numbers numbers(tenths / 10.0, tenths / 10.0, 0, 0, 0);
    const double error = mismatch(few, numbers).squaredNorm();
    if (error < least) best = numbers;
    least = std::min(least, error);
  }
  return best;
}

/// Levenberg-Marquardt steps.
Numbers refined(const std::vector<SpokePair>& pairs, Numbers numbers) {
  constexpr double nudge = 1e-2;
  constexpr int most_steps = 30;
  Eigen::VectorXcd residual = mismatch(pairs, numbers);
  Eigen::MatrixXcd slopes(residual.size(), numbers.size());
  double damping = 1e-3;
  for (int step = 0; step < most_steps; ++step) {
    for (Index i = 0; i < numbers.size(); ++i)
      slopes.col(i) = (mismatch(pairs, numbers + nudge * Numbers::Unit(i)) - residual) / nudge;
    const Eigen::MatrixXd curvature = (slopes.adjoint() * slopes).real();
    const Numbers gradient = (slopes.adjoint() * residual).real();
    for (;; damping *= 10) {
      const Eigen::MatrixXd damped =
          curvature +
          damping * curvature.trace() * Eigen::MatrixXd::Identity(numbers.size(), numbers.size());
      const Numbers move = -damped.ldlt().solve(gradient);
      if (!(move.norm() > 1e-4)) return numbers;
      const Eigen::VectorXcd next = mismatch(pairs, numbers + move);
      if (!(next.squaredNorm() < residual.squaredNorm())) continue;
      numbers += move;
      residual = next;
      damping /= 10;
      break;
    }
  }
  return numbers;
}

}  // namespace

bool DelayFit::is_clear() const {
  return after <= before / 2 &&
         std::ranges::any_of(delays.numbers, [](double value) { return std::abs(value) > 0.05; });
}

std::optional<DelayFit> fit_delays(const ScanInput& input, Index slice, const CoilMixing& whitening,
                                   const Communicator& ranks) {
  std::vector<SampledSpoke> spokes = some_of(spokes_of(input, slice), most_spokes);
  if (spokes.empty()) return std::nullopt;
  std::vector<Stretch> stretches;
  stretches.reserve(spokes.size());
  for (const SampledSpoke& spoke : spokes) stretches.push_back({spoke.series, spoke.line.samples});
  const std::optional<Array<Complex>> samples =
      read_excerpt(input.scan, stretches, whitening, most_fitted_coils, ranks);
  if (!samples) return std::nullopt;
  tabulate(*samples, spokes);
  const std::vector<SpokePair> pairs = crossing_pairs(spokes);
  if (std::ssize(pairs) < Delays::in_plane) return std::nullopt;

  const Numbers numbers = refined(pairs, equal_delays(pairs));
  DelayFit fit{{},
               ranks.broadcast(mismatch(pairs, Numbers::Zero()).squaredNorm()),
               ranks.broadcast(mismatch(pairs, numbers).squaredNorm()),
               std::ssize(spokes)};
  for (Index i = 0; i < numbers.size(); ++i)
    fit.delays.numbers.at(i) = std::round(1e4 * ranks.broadcast(numbers[i])) / 1e4 + 0.0;
  return fit;
}

}  // namespace ff::mri
