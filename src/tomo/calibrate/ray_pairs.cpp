#include "src/tomo/calibrate/ray_pairs.hpp"

#include "kernels/core/elementwise.hpp"
#include "src/core/quantile.hpp"
#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {
namespace {

constexpr double half_turn = std::numbers::pi;

/// Views in the order of their angles. A circular scan's angles count modulo a turn, and a helix's
/// do not.
class AngleIndex {
 public:
  struct Bracket {
    Index before;
    Index after;
    double from_before;  ///< radians
    double to_after;

    [[nodiscard]] double nearest() const { return std::min(from_before, to_after); }
  };

  AngleIndex(const std::vector<double>& radians, bool periodic) : periodic_(periodic) {
    for (const double angle : radians) sorted_.emplace_back(reduced(angle), std::ssize(sorted_));
    std::ranges::sort(sorted_);
    const auto [first, last] = std::pair(sorted_.front(), sorted_.back());
    const double beyond = periodic ? 2 * half_turn : INFINITY;
    sorted_.insert(sorted_.begin(), {last.first - beyond, last.second});
    sorted_.emplace_back(first.first + beyond, first.second);
  }

  /// The views on either side of an angle.
  [[nodiscard]] Bracket around(double angle) const {
    angle = reduced(angle);
    const auto after =
        std::lower_bound(sorted_.begin() + 1, sorted_.end() - 1, std::pair(angle, Index{0}));
    const auto before = after - 1;
    return {before->second, after->second, angle - before->first, after->first - angle};
  }

  /// The usual angle between neighbours.
  [[nodiscard]] double step() const {
    std::vector<double> gaps;
    for (std::size_t i = 2; i + 1 < sorted_.size(); ++i) {
      if (const double gap = sorted_[i].first - sorted_[i - 1].first; gap > 1e-5)
        gaps.push_back(gap);
    }
    return quantile(gaps, 0.5);
  }

 private:
  [[nodiscard]] double reduced(double angle) const {
    return periodic_ ? std::remainder(angle, 2 * half_turn) : angle;
  }

  bool periodic_;
  std::vector<std::pair<double, Index>> sorted_;  ///< with one more at each end
};

/// Sums over pairs (a, b).
struct PairSums {
  double count = 0;
  double a = 0;
  double b = 0;
  double squares = 0;      ///< of a and of b
  double differences = 0;  ///< squared

  void add(const PairSums& more) {
    count += more.count;
    a += more.a;
    b += more.b;
    squares += more.squares;
    differences += more.differences;
  }

  /// The part of `squares` and of `differences` that the means account for.
  [[nodiscard]] double mean_squares() const { return (a * a + b * b) / count; }
  [[nodiscard]] double mean_differences() const { return (a - b) * (a - b) / count; }
};

}  // namespace

std::vector<Index> views_for_pairs(const PairGeometry& geometry, Index columns) {
  const AngleIndex index(geometry.radians, geometry.rise == 0);
  const double fan = 2 * std::atan(0.5 * static_cast<double>(columns) / geometry.distance);
  const double step = index.step();
  std::vector<Index> paired;
  for (Index view = 0; view < std::ssize(geometry.radians); ++view) {
    const auto has_partner = [&](double turn) {
      return index.around(geometry.radians[view] + turn).nearest() <= fan + 0.51 * step;
    };
    if (has_partner(half_turn) || has_partner(-half_turn)) paired.push_back(view);
  }
  // Two opposite views of parallel rays pair all their columns, but those of a cone only a few.
  const Index wanted = fan > 0 ? 96 : 16;
  if (std::ssize(paired) <= 2 * wanted) return paired;
  std::vector<Index> views;
  for (const Index view : evenly_among(paired, wanted)) {
    views.push_back(view);
    const AngleIndex::Bracket opposite = index.around(geometry.radians[view] + half_turn);
    if (opposite.from_before < 0.9 * step) views.push_back(opposite.before);
    if (opposite.to_after < 0.9 * step) views.push_back(opposite.after);
  }
  return views;
}

PairedViews::PairedViews(const ScanSample& sample)
    : layout{sample.views, sample.first_row, sample.band_rows, sample.bands, sample.columns},
      values_(sample.values.size()) {
  const Index views = sample.count();
  const Index pixels = sample.bands * sample.columns;
  double largest = std::numeric_limits<float>::min();
  for (const float value : sample.values) largest = std::max<double>(largest, std::abs(value));
  const Sums<3> sums = sum_over(Cpu{}, pixels, [&](Index pixel) {
    double sum = 0;
    double squares = 0;
    for (Index view = 0; view < views; ++view) {
      const double value = sample.values[view * pixels + pixel] / largest;
      values_[pixel * views + view] = static_cast<float>(value);
      sum += value;
      squares += value * value;
    }
    return Sums<3>{{sum, squares, sum * sum / static_cast<double>(views)}};
  });
  const auto count = static_cast<double>(views * pixels);
  variance = sums.at[1] / count - std::pow(sums.at[0] / count, 2);
  varying_variance = (sums.at[1] - sums.at[2]) / count;
}

// Linear between bands, and Catmull and Rom's cubic between columns.
void PairedViews::at(double band, double column, std::span<float> values) const {
  const Index views = std::ssize(values);
  band = std::clamp(band, 0.0, static_cast<double>(layout.bands - 1));
  const auto upper = static_cast<Index>(band);
  const auto down = static_cast<float>(band - static_cast<double>(upper));
  const auto left = static_cast<Index>(std::floor(column));
  const auto t = static_cast<float>(column - static_cast<double>(left));
  const std::array<float, 4> cubic{t * (t * (2 - t) - 1) / 2, 1 + t * t * (3 * t - 5) / 2,
                                   t * (1 + t * (4 - 3 * t)) / 2, t * t * (t - 1) / 2};
  std::ranges::fill(values, 0);
  for (Index y = 0; y < (down > 0 ? 2 : 1); ++y) {
    for (Index x = 0; x < 4; ++x) {
      const Index pixel =
          (upper + y) * layout.columns + std::clamp<Index>(left + x - 1, 0, layout.columns - 1);
      const float* const from = &values_[pixel * views];
      const float weight = cubic.at(x) * (y == 0 ? 1 - down : down);
      for (Index view = 0; view < views; ++view) values[view] += weight * from[view];
    }
  }
}

RayPairs::RayPairs(const PairedViews& views, const PairGeometry& geometry)
    : views_(views), aspect_(geometry.aspect), center_row_(geometry.center_row) {
  const bool helical = geometry.rise != 0;
  const ScanSample& layout = views.layout;
  std::vector<double> radians;
  radians.reserve(layout.views.size());
  for (const Index view : layout.views) radians.push_back(geometry.radians[view]);
  const AngleIndex index(radians, !helical);
  // A ray is interpolated only near a view of the sample, as near as it would be among all views,
  // and not beyond the scan's ends.
  const double step = AngleIndex(geometry.radians, !helical).step();
  const double widest_gap = std::max(3 * step, 30 * radians_per_degree);
  const double onward = std::copysign(1, geometry.radians.back() - geometry.radians.front());
  for (Index column = 0; 2 * column + 1 < layout.columns; ++column) {
    const double u = static_cast<double>(column) + 0.5;
    const double fan = std::atan(u / geometry.distance);
    for (const double turn : {half_turn - 2 * fan, -half_turn - 2 * fan}) {
      // The ray passes through both places of the source.
      Offset offset{u, onward * geometry.rise * turn / (2 * std::pow(std::cos(fan), 2)), {}};
      for (Index place = 0; place < layout.count(); ++place) {
        const AngleIndex::Bracket near = index.around(radians[place] + turn);
        const double gap = near.from_before + near.to_after;
        if (near.nearest() < 1e-5) {
          const Index same = near.from_before < near.to_after ? near.before : near.after;
          offset.pairs.push_back({place, same, same, 0});
        } else if (near.nearest() <= 0.51 * step && gap <= widest_gap) {
          offset.pairs.push_back(
              {place, near.before, near.after, static_cast<float>(near.from_before / gap)});
        }
      }
      const bool on_detector =
          2 * std::abs(offset.rows) < static_cast<double>(layout.bands * layout.band_rows);
      if (!offset.pairs.empty() && on_detector) offsets_.push_back(std::move(offset));
      if (!helical) break;
    }
  }
}

PairCost RayPairs::cost(AxisTrial axis, double height, double reach, Index most_offsets) const {
  const ScanSample& layout = views_.layout;
  const double cos = std::cos(axis.roll);
  const double sin = std::sin(axis.roll);
  const auto sample = [&](double u, double v, std::vector<float>& values) {
    views_.at(layout.band_at(center_row_ + v * cos - u * aspect_ * sin),
              axis.center + u * cos + v / aspect_ * sin, values);
  };
  const Index within_reach =
      std::ranges::upper_bound(offsets_, reach, {}, &Offset::columns) - offsets_.begin();
  const Index taken = std::min(within_reach, most_offsets);
  std::vector<float> first(layout.count());
  std::vector<float> second(layout.count());
  PairSums all;
  double mean_squares = 0;
  double mean_differences = 0;
  for (Index number = 0; number < taken; ++number) {
    const Offset& offset = offsets_[(2 * number + 1) * within_reach / (2 * taken)];
    sample(offset.columns, height + offset.rows, first);
    sample(-offset.columns, height - offset.rows, second);
    PairSums sums;
    for (const Pair& pair : offset.pairs) {
      const double a = first[pair.first];
      const double b =
          second[pair.before] + pair.share * (second[pair.after] - second[pair.before]);
      sums.add({1, a, b, a * a + b * b, (a - b) * (a - b)});
    }
    all.add(sums);
    mean_squares += sums.mean_squares();
    mean_differences += sums.mean_differences();
  }
  constexpr double fewest_pairs = 6;
  if (all.count < fewest_pairs) return {};
  // Added above and below, these make a line of nothing but air cost 1.
  const double faint = 1e-3 * all.count * views_.variance + 1e-30;
  const double faint_varying = 1e-3 * (all.count * views_.varying_variance + faint) + 1e-30;
  const double varying = std::max(all.differences - mean_differences, 0.0) + faint_varying;
  return {(all.differences + faint) / (all.squares - all.mean_squares() + faint),
          varying / (all.squares - mean_squares + faint_varying),
          mean_differences / static_cast<double>(taken) * (all.count - static_cast<double>(taken)) /
              varying};
}

}  // namespace ff::tomo
