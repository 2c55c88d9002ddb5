#include "src/tomo/calibrate/defects.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/tomo/prepare/mirror_match.hpp"
#include "src/core/quantile.hpp"
#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {
namespace {

struct Levels {
  double peak;   ///< the 99th percentile
  double noise;  ///< a value's standard deviation
};

Levels levels_of(const ScanSample& sample, Range bands) {
  constexpr Index most_values = 100000;
  const Index stride = ceil_div(sample.count() * bands.size() * sample.columns, most_values);
  std::vector<float> values;
  std::vector<float> roughness;
  Index column = 0;
  for (Index place = 0; place < sample.count(); ++place) {
    for (Index band = bands.begin; band < bands.end; ++band, column -= sample.columns - 2) {
      const std::span<const float> line = sample.line(place, band);
      for (; column < sample.columns - 2; column += stride) {
        values.push_back(line[column + 1]);
        roughness.push_back(std::abs(line[column] - 2 * line[column + 1] + line[column + 2]));
      }
    }
  }
  // A second difference of white noise has sqrt(6) times its deviation, and a median size of 0.674
  // of that.
  return {quantile(values, 0.99), quantile(roughness, 0.5) / (0.674 * std::sqrt(6.0))};
}

/// For each column of a band, its excess over the median of five columns: the mean over the views
/// if that is beyond the noise, the rms if it flickers far more than its neighbours, and otherwise
/// 0.
std::vector<double> steady_excess(const ScanSample& sample, Index band) {
  const auto views = static_cast<double>(sample.count());
  std::vector<double> excess(sample.columns);
  std::vector<double> powers(sample.columns);
  for (Index column = 2; column + 2 < sample.columns; ++column) {
    double sum = 0;
    double squares = 0;
    for (Index place = 0; place < sample.count(); ++place) {
      const float* const v = &sample.line(place, band)[column - 2];
      const double own = v[2] - median_of_five(v);
      sum += own;
      squares += own * own;
    }
    const double mean = sum / views;
    const double variance = squares / views - mean * mean;
    if (mean * mean > std::max(36 / views, 0.5) * variance) excess[column] = mean;
    powers[column] = squares / views;
  }
  const double noise = quantile(powers, 0.75);
  for (Index column = 5; column + 5 < sample.columns; ++column) {
    const double usual = std::max(
        {powers[column - 3], powers[column - 2], powers[column + 2], powers[column + 3], noise});
    if (excess[column] == 0 && usual > 0 && powers[column] > 400 * usual)
      excess[column] = std::sqrt(powers[column]);
  }
  return excess;
}

}  // namespace

std::vector<Index> views_for_defects(const std::vector<double>& degrees) {
  constexpr Index runs = 16;
  std::vector<Index> order = in_order_of_angle(degrees);
  const Index count = std::ssize(order);
  if (count <= 3 * runs) return order;
  std::vector<Index> views;
  for (Index run = 0; run < runs; ++run) {
    const Index first = (2 * run + 1) * (count - 2) / (2 * runs);
    views.insert(views.end(), order.begin() + first, order.begin() + first + 3);
  }
  return views;
}

CutSides cut_sides(const ScanSample& sample, Range rows) {
  const auto band_of = [&](Index row) {
    return std::clamp<Index>((row - sample.first_row) / sample.band_rows, 0, sample.bands - 1);
  };
  const Range bands{band_of(rows.begin), band_of(rows.end - 1) + 1};
  if (sample.columns < 8 || bands.empty()) return {};
  const Levels levels = levels_of(sample, bands);
  const Index half = std::max<Index>(sample.columns / 200, 1);
  const double noise = 5 * levels.noise / std::sqrt(static_cast<double>(half));
  // In the band where it is highest. Both halves of the outer columns must reach it, as one may be
  // faulty.
  const auto exceeds = [&](Index first, double share_of_views, double share_of_peak) {
    for (Index band = bands.begin; band < bands.end; ++band) {
      std::vector<double> edges;
      edges.reserve(sample.count());
      for (Index place = 0; place < sample.count(); ++place) {
        const float* const edge = &sample.line(place, band)[first];
        edges.push_back(std::min(std::accumulate(edge, edge + half, 0.0),
                                 std::accumulate(edge + half, edge + 2 * half, 0.0)) /
                        static_cast<double>(half));
      }
      if (levels.peak > 0 &&
          quantile(edges, 1 - share_of_views) > std::max(share_of_peak * levels.peak, noise))
        return true;
    }
    return false;
  };
  const Index right = sample.columns - 2 * half;
  return {exceeds(0, 0.1, 0.2), exceeds(right, 0.1, 0.2), exceeds(0, 0.04, 0.05),
          exceeds(right, 0.04, 0.05)};
}

bool has_stripes(const ScanSample& sample, double center) {
  if (sample.columns < 16 || sample.count() < 12) return false;
  const double peak = levels_of(sample, {0, sample.bands}).peak;
  const Index tried = std::min<Index>(sample.bands, 8);
  // A band is a mean of rows whose flaws are their own.
  const double undiluted = std::sqrt(static_cast<double>(sample.band_rows));
  const double squares = sum_over(Cpu{}, tried, [&](Index number) {
    const std::vector<double> excess =
        steady_excess(sample, (2 * number + 1) * sample.bands / (2 * tried));
    double sum = 0;
    for (Index column = 0; column < sample.columns; ++column) {
      const Index mirror = std::lround(2 * center) - column;
      bool mirrored = false;
      for (Index near = std::max<Index>(mirror - 1, 0);
           near <= std::min(mirror + 1, sample.columns - 1); ++near)
        mirrored = mirrored || excess[near] * excess[column] > 0;
      if (!mirrored) sum += std::pow(undiluted * excess[column], 2);
    }
    return sum;
  });
  constexpr double visible = 3e-3;  // rms, as a share of the peak
  return peak > 0 &&
         std::sqrt(squares / static_cast<double>(tried * sample.columns)) > visible * peak;
}

// A view that has moved by s from the mean of its two neighbours differs from that by -s times its
// slope. With independent jumps, s has 1.5 times their variance.
double jitter_of(const ScanSample& sample, const std::vector<double>& degrees) {
  const ScanSample smooth = sample.smoothed(3);
  const std::vector<Index> order = in_order_of_angle(degrees);
  std::vector<double> sizes;
  double explained = 0;
  double all = 0;
  for (std::size_t i = 1; i + 1 < order.size(); ++i) {
    const std::array places{sample.place_of(order[i - 1]), sample.place_of(order[i]),
                            sample.place_of(order[i + 1])};
    const double gap = degrees[order[i + 1]] - degrees[order[i - 1]];
    if (!places[0] || !places[1] || !places[2] || gap <= 0) continue;
    const double share = (degrees[order[i]] - degrees[order[i - 1]]) / gap;
    double slopes = 0;
    double product = 0;
    for (Index band = 0; band < sample.bands; ++band) {
      const auto between = [&, before = smooth.line(*places[0], band),
                            after = smooth.line(*places[2], band)](Index column) {
        return (1 - share) * before[column] + share * after[column];
      };
      for (Index column = 1; column + 1 < sample.columns; ++column) {
        const double slope = (between(column + 1) - between(column - 1)) / 2;
        const double difference = smooth.line(*places[1], band)[column] - between(column);
        slopes += slope * slope;
        product += slope * difference;
        all += difference * difference;
      }
    }
    if (slopes == 0) continue;
    sizes.push_back(product * product / slopes / slopes);
    explained += product * product / slopes;
  }
  constexpr std::size_t fewest_runs = 8;
  if (sizes.size() < fewest_runs || explained < 0.25 * all) return 0;
  return std::sqrt(std::accumulate(sizes.begin(), sizes.end(), 0.0) /
                   static_cast<double>(sizes.size()) / 1.5);
}

Range lit_columns(const ScanSample& sample) {
  const Index columns = sample.columns;
  std::vector<double> least(columns, INFINITY);  // over the views
  for (Index place = 0; place < sample.count(); ++place) {
    std::vector<double> means(columns);
    for (Index band = 0; band < sample.bands; ++band)
      std::ranges::transform(sample.line(place, band), means, means.begin(), std::plus());
    for (Index column = 0; column < columns; ++column)
      least[column] = std::min(least[column], means[column] / static_cast<double>(sample.bands));
  }
  const double step = 0.1 * levels_of(sample, {0, sample.bands}).peak;
  const auto shaded = [&](const auto& edge) {
    const auto end = edge + columns / 5;
    const double air = *std::min_element(edge, end + 1);
    if (!(step > 0) || edge[0] < air + step || air > step) return Index{0};
    return std::find_if(edge, end, [&](double level) { return level < air + step / 4; }) - edge + 1;
  };
  return columns < 16 ? Range{0, columns}
                      : Range{shaded(least.begin()), columns - shaded(least.rbegin())};
}

}  // namespace ff::tomo
