// The kernels of alignment by projection matching. Frames are [view, row, column].
#pragma once

#include "kernels/core/array.hpp"

namespace ff::tomo {

/// A filter along one axis: result[i] = sum over k < count of weights[k] frame[i + first + k].
struct Taps {
  static constexpr int most = 8;

  /// Interpolates frame[i + shift] with Lanczos' window.
  static Taps shifting(double shift);

  /// A Gaussian of 0.7 pixels, or its slope.
  static Taps smoothing(bool slope = false);

  int first = 0;
  int count = 1;
  float weights[most] = {1};
};

enum class Along : std::uint8_t { rows, columns };

/// Filters each view with its own taps, or all with the same, along the index of the rows or of the
/// columns. Edges repeat.
void filter_frames(const View<const Taps>& taps, Along axis, const View<const float>& frames,
                   const View<float>& result);

/// Copies the model's rows over those of each view that lie outside its `valid` ones.
void fill_rows(const View<const Range>& valid, const View<const float>& model,
               const View<float>& frames);

/// Weighted sums over a view of the products of the model's slopes v (by row) and u (by column),
/// and the residual r.
struct SlopeMoments {
  double vv;
  double vu;
  double uu;
  double vr;
  double ur;
};

/// A pixel's weight is its row's times its column's, and 0 outside the view's `valid` rows.
std::vector<SlopeMoments> slope_moments(const View<const float>& model,
                                        const View<const float>& residual,
                                        const View<const Range>& valid,
                                        const View<const float>& row_weights,
                                        const View<const float>& column_weights);

namespace loops {

FF_HD inline int clamped(int index, int length) {
  if (index < 0) return 0;
  return index < length ? index : length - 1;
}

/// A team makes one row of the result, and its members take the columns in turn.
struct FilterLine {
  const Taps* taps;
  Index taps_stride;  ///< 0 where all views have the same
  bool along_columns;
  int rows;
  int columns;
  const float* frames;
  float* result;

  template <class Team>
  FF_KERNEL void operator()(Index line, Team team) const {
    const Index view = line / rows;
    const auto row = static_cast<int>(line - view * rows);
    const Taps& own = taps[view * taps_stride];
    const float* const frame = frames + view * rows * columns;
    for (int column = team.member(); column < columns; column += Team::size) {
      float sum = 0;
      for (int k = 0; k < own.count; ++k) {
        const Index y = along_columns ? row : clamped(row + own.first + k, rows);
        const int x = along_columns ? clamped(column + own.first + k, columns) : column;
        sum += own.weights[k] * frame[y * columns + x];
      }
      result[line * columns + column] = sum;
    }
  }
};

struct FillLine {
  const Range* valid;
  Index rows;
  Index columns;
  const float* model;
  float* frames;

  template <class Team>
  FF_KERNEL void operator()(Index line, Team team) const {
    const Index row = line % rows;
    if (row >= valid[line / rows].begin && row < valid[line / rows].end) return;
    for (Index i = line * columns + team.member(); i < (line + 1) * columns; i += Team::size)
      frames[i] = model[i];
  }
};

/// A team sums one view, row after row, and its members take the columns in turn.
struct SumSlopes {
  const float* model;
  const float* residual;
  const Range* valid;
  const float* row_weights;
  const float* column_weights;
  int rows;
  int columns;
  SlopeMoments* moments;

  template <class Team>
  FF_KERNEL void operator()(Index view, Team team) const {
    typename Team::Sum sums[5] = {};
    const auto line = [&](const float* frames, int row) {
      return frames + (view * rows + row) * columns;
    };
    for (auto row = static_cast<int>(valid[view].begin); row < valid[view].end; ++row) {
      const float* const above = line(model, clamped(row - 1, rows));
      const float* const below = line(model, clamped(row + 1, rows));
      const float* const own = line(model, row);
      const float* const misfit = line(residual, row);
      for (int column = team.member(); column < columns; column += Team::size) {
        const float weight = row_weights[row] * column_weights[column];
        const float v = (below[column] - above[column]) / 2;
        const float u = (own[clamped(column + 1, columns)] - own[clamped(column - 1, columns)]) / 2;
        sums[0] += weight * v * v;
        sums[1] += weight * v * u;
        sums[2] += weight * u * u;
        sums[3] += weight * v * misfit[column];
        sums[4] += weight * u * misfit[column];
      }
    }
    const SlopeMoments total{team.sum(sums[0]), team.sum(sums[1]), team.sum(sums[2]),
                             team.sum(sums[3]), team.sum(sums[4])};
    if (team.member() == 0) moments[view] = total;
  }
};

}  // namespace loops

}  // namespace ff::tomo
