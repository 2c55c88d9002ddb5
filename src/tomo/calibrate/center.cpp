#include "src/tomo/calibrate/center.hpp"

#include <Eigen/LU>
#include <array>
#include <cmath>
#include <set>

#include "kernels/tomo/prepare/mirror_match.hpp"
#include "src/core/blur.hpp"
#include "src/core/parabola.hpp"
#include "src/tomo/calibrate/scan_sample.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {
namespace {

using std::numbers::pi;
constexpr Index most_profiles = 64;

/// The angle over which a view may be extrapolated, and the widest gaps between views that a
/// centroid fit and a mean view tolerate.
constexpr double longest_reach = 3 * radians_per_degree;
constexpr double widest_centroid_gap = 91 * radians_per_degree;
constexpr double widest_mean_gap = 10 * radians_per_degree;

/// The views in order round the circle.
class Circle {
 public:
  Circle(const std::vector<double>& radians, const std::vector<Index>& views) {
    for (const Index view : views) views_.emplace_back(wrapped(radians[view]), view);
    std::sort(views_.begin(), views_.end());
  }

  /// The three views nearest to a direction, as (angle from it, view), nearest first.
  [[nodiscard]] std::vector<std::pair<double, Index>> nearest(double direction) const {
    const Index count = std::ssize(views_);
    const Index next =
        std::lower_bound(views_.begin(), views_.end(), std::pair(wrapped(direction), Index{0})) -
        views_.begin();
    std::vector<std::pair<double, Index>> near;
    for (Index i = 0; i < std::min<Index>(count, 6); ++i) {
      const auto [angle, view] = views_[(next + 3 * count - 3 + i) % count];
      near.emplace_back(wrapped(angle - direction), view);
    }
    std::sort(near.begin(), near.end(), [](auto a, auto b) {
      return std::pair(std::abs(a.first), a) < std::pair(std::abs(b.first), b);
    });
    near.resize(std::min<Index>(count, 3));
    return near;
  }

  /// Estimates the view in a direction by a linear fit, over the angle, to the nearest views.
  [[nodiscard]] Estimate estimate(double direction) const {
    const auto near = nearest(direction);
    const auto count = static_cast<double>(near.size());
    double mean = 0;
    for (const auto& [angle, view] : near) mean += angle / count;
    double spread = 0.01 * mean * mean + 1e-18;  // views at one angle give no slope
    for (const auto& [angle, view] : near) spread += (angle - mean) * (angle - mean);
    Estimate result{{}, std::abs(near.back().first)};
    for (const auto& [angle, view] : near) {
      result.terms.emplace_back(view, 1 / count - mean * (angle - mean) / spread);
    }
    return result;
  }

  /// Directions that are seen from both sides: midway between a view and the nearest to its
  /// opposite. A half turn has one, at its seam; a full turn has many. Also gives their distance
  /// from the views.
  [[nodiscard]] std::pair<std::vector<double>, double> two_sided() const {
    std::vector<std::pair<double, double>> candidates;  // (distance, direction)
    double least = pi;
    for (const auto& [angle, view] : views_) {
      const double half_gap = nearest(angle + pi)[0].first / 2;
      candidates.emplace_back(std::abs(half_gap), angle + half_gap);
      least = std::min(least, std::abs(half_gap));
    }
    const double quarter_step = pi / 4 / static_cast<double>(views_.size());
    std::vector<double> directions;
    for (const auto& [distance, direction] : candidates) {
      if (distance <= least + quarter_step)
        directions.push_back(direction - pi * std::floor(direction / pi));
    }
    std::sort(directions.begin(), directions.end());
    const auto same = [](double a, double b) { return b - a < 1e-6; };
    directions.erase(std::unique(directions.begin(), directions.end(), same), directions.end());
    return {directions, least};
  }

 private:
  static double wrapped(double angle) { return std::remainder(angle, 2 * pi); }

  std::vector<std::pair<double, Index>> views_;
};

/// Turns estimates into profiles [band of rows, column] on the device.
class ProfileReader {
 public:
  ProfileReader(const Scan& scan, const Correction& correction, Range rows, Device device)
      : scan_(scan),
        correction_(correction.for_searches()),
        reader_(scan, correction_, rows, 1, device),
        rows_(rows),
        frame_({1, rows.size(), scan.projections->shape()[2]}, device),
        usual_missing_(frame_.size()) {
    constexpr Index samples = 5;
    Estimate spread;
    for (Index sample = 0; sample < samples; ++sample)
      spread.terms.emplace_back(sample * scan.projections->shape()[0] / samples, 1);
    const ReadPlan plan(reads_of({spread}));
    for (const auto& [view, weight] : spread.terms)
      usual_missing_ = std::min(usual_missing_, read_frame(view));
  }

  [[nodiscard]] Reads reads_of(const std::vector<Estimate>& estimates) const {
    Reads reads;
    for (const Estimate& estimate : estimates) {
      for (const auto& [view, weight] : estimate.terms) {
        reads.push_back({scan_.projections, ProjectionReader::box_in_file(
                                                scan_, correction_, {view, view + 1}, rows_)});
      }
    }
    return reads;
  }

  [[nodiscard]] Index rows() const { return frame_.extent(1); }
  [[nodiscard]] Index columns() const { return frame_.extent(2); }

  /// The views read so far that lack far more pixels than the others: dropped or black frames.
  [[nodiscard]] const std::set<Index>& blank_views() const { return blank_; }

  [[nodiscard]] Array<float> read(const std::vector<Estimate>& estimates, Index bands) {
    const Array<float> profiles =
        zeros<float>({std::ssize(estimates) * bands, columns()}, frame_.device());
    for (Index i = 0; i < std::ssize(estimates); ++i) {
      for (const auto& [view, weight] : estimates[i].terms) {
        if (read_frame(view) > usual_missing_ + frame_.size() / 4) blank_.insert(view);
        add_bands(static_cast<float>(weight), frame_.reshaped({rows(), columns()}),
                  profiles.part({i * bands, (i + 1) * bands}));
      }
    }
    return without_spikes(profiles);
  }

 private:
  /// Returns how many pixels it had to fill in.
  [[nodiscard]] Index read_frame(Index view) const {
    const PixelFaults faults = reader_.read({view, view + 1}, frame_, rows_);
    return faults.non_finite + faults.dead;
  }

  const Scan& scan_;
  Correction correction_;
  ProjectionReader reader_;
  Range rows_;
  Array<float> frame_;
  Index usual_missing_;
  std::set<Index> blank_;
};

/// Picks the trial centre (trial t is column t / 2) whose mirror images differ least, relative to
/// their variance, and refines it with a parabola. The images must overlap by a sixteenth of the
/// detector. An overlap that holds only air scores 1.
Center best_mirror(const std::vector<MirrorMoments>& moments, Index columns) {
  const double faint = 1e-3 * moments[columns - 1].contrast;
  if (!(faint > 1e-15 * 1e-15)) return {middle_of(columns), CenterMethod::none};
  const auto mismatch = [&](Index trial) {
    return (moments[trial].difference + faint) / (moments[trial].contrast + faint);
  };
  const Index margin = std::max<Index>(columns / 16, 3);
  Index best = columns - 1;
  for (Index trial = margin; trial < std::ssize(moments) - margin; ++trial) {
    if (mismatch(trial) < mismatch(best)) best = trial;
  }
  const double before = mismatch(best - 1) - mismatch(best);
  const double after = mismatch(best + 1) - mismatch(best);
  const double vertex = before >= 0 && after > 0 ? parabola_vertex(before, after) : 0;
  return {(static_cast<double>(best) + vertex) / 2, CenterMethod::opposite_views, mismatch(best)};
}

Array<float> blurred_profiles(Array<float> profiles, double sigma) {
  const std::vector<float> values = blurred(download(profiles), profiles.shape(), 1, sigma);
  copy(view_of(values), profiles);
  return profiles;
}

Center match_opposite_views(const Circle& circle, const std::vector<double>& directions,
                            ProfileReader& reader) {
  const Index pairs =
      std::min(std::ssize(directions), std::max<Index>(8, most_profiles / reader.rows()));
  const Index bands = std::min(reader.rows(), most_profiles / pairs);
  std::array<std::vector<Estimate>, 2> sides;
  double reach = 0;
  for (Index pair = 0; pair < pairs; ++pair) {
    const double direction = directions[pair * std::ssize(directions) / pairs];
    sides[0].push_back(circle.estimate(direction));
    sides[1].push_back(circle.estimate(direction + pi));
    reach = std::max({reach, sides[0].back().reach, sides[1].back().reach});
  }
  const double sigma = blur_for(reach, reader.columns());
  std::vector<Estimate> both = sides[0];
  both.insert(both.end(), sides[1].begin(), sides[1].end());
  const ReadPlan plan(reader.reads_of(both));
  const Array<float> first = blurred_profiles(reader.read(sides[0], bands), sigma);
  return best_mirror(mirror_moments(first, blurred_profiles(reader.read(sides[1], bands), sigma)),
                     reader.columns());
}

/// Over a full turn every point runs round a circle, whose shadow is its own mirror image.
Center match_mean_view(const std::vector<double>& radians, const std::vector<Index>& views,
                       ProfileReader& reader) {
  constexpr Index most_read = 720;
  Estimate mean;
  std::vector<double> halves;
  for (const Index view : evenly_among(views, most_read)) {
    mean.terms.emplace_back(view, 0);
    halves.push_back(radians[view] / 2);
  }
  const std::vector<double> weights = angle_weights(halves);
  for (std::size_t i = 0; i < weights.size(); ++i) mean.terms[i].second = weights[i] / pi;
  const ReadPlan plan(reader.reads_of({mean}));
  const Array<float> profiles =
      blurred_profiles(reader.read({mean}, ceil_div(reader.rows(), 4)), 1);
  Center center = best_mirror(mirror_moments(profiles, profiles), reader.columns());
  if (center.method != CenterMethod::none) center.method = CenterMethod::mean_view;
  return center;
}

Center fit_centroids(const std::vector<double>& radians, const std::vector<Index>& views,
                     ProfileReader& reader) {
  const Index columns = reader.columns();
  Eigen::Matrix3d normal = Eigen::Matrix3d::Zero();  // the normal equations for (c, a, b)
  Eigen::Vector3d right = Eigen::Vector3d::Zero();
  Estimate samples;
  for (const Index view : evenly_among(views, most_profiles)) samples.terms.emplace_back(view, 1);
  const ReadPlan plan(reader.reads_of({samples}));
  for (const auto& [view, weight] : samples.terms) {
    const std::vector<float> profile = download(reader.read({{{{view, 1.0}}}}, 1));
    double mass = 0;
    double moment = 0;
    for (Index column = 0; column < columns; ++column) {
      mass += profile[column];
      moment += profile[column] * static_cast<double>(column);
    }
    const Eigen::Vector3d basis(1, std::cos(radians[view]), std::sin(radians[view]));
    right += basis * (moment / mass);
    normal += basis * basis.transpose();
  }
  const double column = (normal.inverse() * right)[0];
  const bool found =
      normal.determinant() > 1e-6 && column >= 0 && column < static_cast<double>(columns);
  return found ? Center{column, CenterMethod::centroid}
               : Center{middle_of(columns), CenterMethod::none};
}

}  // namespace

Center find_center(const Scan& scan, const Correction& correction, Range rows, bool level_rays,
                   Device device) {
  const std::vector<double> radians = to_radians(scan.degrees);
  const Index columns = scan.projections->shape()[2];
  Center center{middle_of(columns), CenterMethod::none};
  if (rows.empty() || columns < 8) return center;
  if (!level_rays) {
    if (2 * pi - arc_of(radians).span >
        widest_mean_gap + 2 * pi / static_cast<double>(radians.size()))
      return center;
    const Index spare = std::max<Index>(rows.size() - most_profiles, 0);
    rows = {rows.begin + spare / 2, rows.end - (spare - spare / 2)};
  }
  ProfileReader reader(scan, correction, rows, device);
  std::vector<Index> views(radians.size());
  std::iota(views.begin(), views.end(), 0);
  constexpr int most_tries = 8;
  for (int tries = 0; tries < most_tries && !views.empty(); ++tries) {
    const Circle circle(radians, views);
    const auto [directions, distance] = circle.two_sided();
    if (!level_rays) {
      center = match_mean_view(radians, views, reader);
    } else if (distance <= longest_reach) {
      center = match_opposite_views(circle, directions, reader);
    } else if (widest_gap(radians) <= widest_centroid_gap) {
      center = fit_centroids(radians, views, reader);
    }
    if (std::erase_if(views, [&](Index view) { return reader.blank_views().contains(view); }) == 0)
      break;
  }
  center.column = std::round(100 * center.column) / 100;
  return center;
}

std::optional<std::array<Estimate, 2>> opposite_views(const std::vector<double>& radians) {
  std::vector<Index> views(radians.size());
  std::iota(views.begin(), views.end(), 0);
  const Circle circle(radians, views);
  const auto [directions, distance] = circle.two_sided();
  if (distance > longest_reach) return std::nullopt;
  return std::array{circle.estimate(directions[0]), circle.estimate(directions[0] + pi)};
}

// Detail at the rim moves by reach x columns / 2 between the views. A straight line through them
// holds only for features about that wide.
double blur_for(double reach, Index columns) {
  return std::max(1.0, 0.15 * reach * static_cast<double>(columns));
}

}  // namespace ff::tomo
