#include "src/tomo/align/view_shifts.hpp"

#include <Eigen/Dense>
#include <numbers>

#include "kernels/core/elementwise.hpp"
#include "src/core/parabola.hpp"
#include "src/core/quantile.hpp"

namespace ff::tomo {
namespace {

/// The gradient's magnitude under a window, less its mean.
std::vector<float> edges_of(const float* frame, Index rows, Index columns) {
  const std::vector<float> by_row = tukey_window(rows, 0.2);
  const std::vector<float> by_column = tukey_window(columns, 0.2);
  const auto at = [&](Index y, Index x) {
    return frame[std::clamp<Index>(y, 0, rows - 1) * columns +
                 std::clamp<Index>(x, 0, columns - 1)];
  };
  std::vector<float> edges;
  for (Index y = 0; y < rows; ++y) {
    for (Index x = 0; x < columns; ++x)
      edges.push_back(std::hypot(at(y + 1, x) - at(y - 1, x), at(y, x + 1) - at(y, x - 1)));
  }
  const float mean =
      std::accumulate(edges.begin(), edges.end(), 0.0F) / static_cast<float>(edges.size());
  for (Index i = 0; i < rows * columns; ++i)
    edges[i] = (edges[i] - mean) * by_row[i / columns] * by_column[i % columns];
  return edges;
}

/// The shift (rows, columns), of up to half the frame, by which `moved` is most like `still`.
std::array<double, 2> best_lag(const std::vector<float>& still, const std::vector<float>& moved,
                               Index rows, Index columns, bool along_rows) {
  const auto correlation = [&](Index down, Index along) {
    float sum = 0;
    for (Index y = std::max<Index>(-down, 0); y < std::min(rows, rows - down); ++y) {
      const Index end = std::min(columns, columns - along);
#pragma omp simd reduction(+ : sum)
      for (Index x = std::max<Index>(-along, 0); x < end; ++x)
        sum += still[y * columns + x] * moved[(y + down) * columns + x + along];
    }
    return double{sum};
  };
  const Index most_down = rows < 8 || !along_rows ? 0 : rows / 2;
  std::array<Index, 2> best{};
  double peak = correlation(0, 0);
  for (Index down = -most_down; down <= most_down; ++down) {
    for (Index along = -columns / 2; along <= columns / 2; ++along) {
      const double value = correlation(down, along);
      if (value <= peak) continue;
      peak = value;
      best = {down, along};
    }
  }
  const auto vertex = [&](Index down, Index along) {
    const double before = peak - correlation(best[0] - down, best[1] - along);
    const double after = peak - correlation(best[0] + down, best[1] + along);
    return before > 0 && after > 0 ? parabola_vertex(before, after) : 0;
  };
  return {static_cast<double>(best[0]) + (most_down > 0 ? vertex(1, 0) : 0),
          static_cast<double>(best[1]) + vertex(0, 1)};
}

}  // namespace

double remove_translation(const Geometry& geometry, bool keep_center, ViewShifts& shifts) {
  const Index views = std::ssize(geometry.views);
  Eigen::MatrixXd causes(2 * views, 4);  // a translation along x, y and z, and the axis' offset
  const double unit_length = length(geometry.views[0].u);
  for (Index number = 0; number < views; ++number) {
    const ViewVectors& view = geometry.views[number];
    for (const Index axis : {0, 1}) {
      const Vector3 side = axis == 0 ? view.v : view.u;
      const Vector3 pixels = unit_length / dot(side, side) * side;
      causes.row(2 * number + axis) << pixels.x, pixels.y, pixels.z, static_cast<double>(axis);
    }
  }
  Eigen::Map<Eigen::VectorXd> values(shifts.data(), 2 * views);
  // The small ridge decides where few views cannot.
  const Eigen::Matrix4d normal = causes.transpose() * causes + 1e-9 * Eigen::Matrix4d::Identity();
  Eigen::Vector4d fitted = normal.inverse() * (causes.transpose() * values);
  const double offset = fitted[3];
  if (keep_center) fitted[3] = 0;
  values -= causes * fitted;
  return offset;
}

std::vector<float> tukey_window(Index length, double share) {
  std::vector<float> window(length);
  for (Index i = 0; i < length; ++i) {
    const double inside = (static_cast<double>(std::min(i, length - 1 - i)) + 0.5) /
                          (share / 2 * static_cast<double>(length));
    window[i] =
        static_cast<float>(inside < 1 ? 0.5 - 0.5 * std::cos(std::numbers::pi * inside) : 1);
  }
  return window;
}

ViewShifts jumps_between_neighbours(const View<const float>& frames,
                                    const std::vector<Index>& order, bool along_rows) {
  const Index rows = frames.extent(1);
  const Index columns = frames.extent(2);
  const auto edges = [&](Index view) {
    return edges_of(frames.data() + view * rows * columns, rows, columns);
  };
  ViewShifts jumps(2 * frames.extent(0));
  for_each(Cpu{}, std::ssize(order) - 1, [&](Index i) {
    std::ranges::copy(best_lag(edges(order[i]), edges(order[i + 1]), rows, columns, along_rows),
                      &jumps[2 * order[i + 1]]);
  });
  return jumps;
}

std::vector<Index> blank_views(const View<const float>& frames) {
  const Index pixels = frames.extent(1) * frames.extent(2);
  std::vector<double> variances;
  for (Index view = 0; view < frames.extent(0); ++view) {
    const float* const first = frames.data() + view * pixels;
    const double mean = std::accumulate(first, first + pixels, 0.0) / static_cast<double>(pixels);
    variances.push_back(std::accumulate(first, first + pixels, 0.0, [&](double sum, double value) {
      return sum + std::pow(value - mean, 2);
    }));
  }
  const double least = 0.02 * quantile(variances, 0.5);
  std::vector<Index> blank;
  for (Index view = 0; view < frames.extent(0); ++view) {
    if (variances[view] < least) blank.push_back(view);
  }
  return blank;
}

// Differences between rows that are only noise do not persist to the next column, and have no
// outliers.
bool varies_along_axis(const View<const float>& frames) {
  const Index columns = frames.extent(2);
  const float* const values = frames.data();
  std::vector<double> squares;
  double persisting = 0;
  for (Index i = 0; i < frames.size(); ++i) {
    if (i / columns % frames.extent(1) == 0 || i % columns == 0) continue;
    const double step = values[i] - values[i - columns];
    squares.push_back(step * step);
    persisting += step * (values[i - 1] - values[i - 1 - columns]);
  }
  const double total = std::accumulate(squares.begin(), squares.end(), 0.0);
  return persisting > 0.1 * total ||
         total > 10 * static_cast<double>(squares.size()) * quantile(squares, 0.75);
}

ViewShifts scaled_shifts(ViewShifts shifts, double by_row, double by_column) {
  for (std::size_t i = 0; i < shifts.size(); ++i) shifts[i] *= i % 2 == 0 ? by_row : by_column;
  return shifts;
}

double rms_of(const ViewShifts& shifts) {
  return std::sqrt(2 * std::inner_product(shifts.begin(), shifts.end(), shifts.begin(), 0.0) /
                   static_cast<double>(shifts.size()));
}

}  // namespace ff::tomo
