// Convolution of every detector row with one even kernel.
#pragma once

#include <vector>

#include "kernels/core/array.hpp"

namespace ff::tomo {

struct RowFilter {
  Index columns = 0;
  Index repeats = 0;  ///< edge padding: copies of a row's first value before it, and last after it
  Range kept{};       ///< the columns of the result, which may lie beyond the row

  /// The kernel's real spectrum at the frequencies 0, ..., length() / 2.
  std::vector<float> response{};

  /// Rows are padded with zeros to this power of two, so that nothing wraps round.
  [[nodiscard]] Index length() const;

  /// The memory that it needs beside the projections.
  [[nodiscard]] Index bytes(Index rows) const;

  /// Both arrays are [view, row, column], and may be the same. Each view is multiplied by its
  /// weight.
  void apply(const std::vector<float>& view_weights, const View<const float>& projections,
             const View<float>& filtered) const;
};

/// The arguments of one call of the filter, in one device's memory.
struct RowPass {
  const float* rows;
  Index count;
  int columns;
  int repeats;
  int length;
  int first_kept;
  int kept;
  Index rows_per_view;
  const float* view_weights;  ///< divided by the length
  float* filtered;

  /// The value at a position of the padded row, which is periodic.
  [[nodiscard]] FF_HD float padded(const float* row, int place) const {
    if (place >= length - repeats) return row[0];
    return place < columns + repeats ? row[place < columns ? place : columns - 1] : 0.0F;
  }

  /// The result's column for a position of the padded row. It is `kept` or more if that is cropped.
  [[nodiscard]] FF_HD int column_at(int place) const { return (place - first_kept) & (length - 1); }
};

void filter_rows(Cuda, const RowPass& pass, const std::vector<float>& response);

/// How many rows are copied or transformed at a time.
Index batch_rows(Index rows, Index length);

}  // namespace ff::tomo
