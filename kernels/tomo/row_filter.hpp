// Convolution of every detector row with one even kernel.
#pragma once

#include <vector>

#include "kernels/core/array.hpp"

namespace ff::tomo {

struct RowFilter {
  Index columns = 0;
  Index repeats = 0;  ///< of a row's first value before it, and of its last after it
  Range kept{};       ///< the columns of the result, which may lie beyond the row

  /// The kernel's real spectrum at the frequencies 0, ..., length() / 2.
  std::vector<float> response{};

  /// Rows are padded with zeros to this power of two, so that nothing wraps round.
  [[nodiscard]] Index length() const;

  /// The memory that it needs beside the projections.
  [[nodiscard]] Index bytes(Index rows) const;

  /// Both arrays are [view, row, column], and may be one. Each view is multiplied by its weight.
  void apply(const std::vector<float>& view_weights, const View<const float>& projections,
             const View<float>& filtered) const;
};

namespace loops {

struct PadRows {
  const float* rows;
  Index count;  ///< rows past these become zeros
  int columns;
  int repeats;
  int length_bits;
  float* padded;
  FF_HD void operator()(Index i) const {
    const Index row = i >> length_bits;
    const auto column = static_cast<int>(i - (row << length_bits));
    const bool before = column >= (1 << length_bits) - repeats;
    const int nearest = column < columns ? column : columns - 1;
    padded[i] = row < count && (before || column < columns + repeats)
                    ? rows[row * columns + (before ? 0 : nearest)]
                    : 0.0F;
  }
};

/// One call per float of a batch of spectra; a batch has fewer than 2^31.
struct MultiplySpectra {
  const float* response;
  unsigned frequencies;
  float* spectra;
  FF_HD void operator()(Index i) const {
    spectra[i] *= response[static_cast<unsigned>(i) / 2 % frequencies];
  }
};

struct CropRows {
  const float* padded;
  int length_bits;
  unsigned first_column;  ///< modulo the padded length
  unsigned columns;
  unsigned rows_per_view;
  unsigned first_row;         ///< within its view
  const float* view_weights;  ///< from that view on
  float* rows;
  FF_HD void operator()(Index i) const {
    const unsigned row = static_cast<unsigned>(i) / columns;
    const unsigned column =
        (first_column + static_cast<unsigned>(i) % columns) & ((1U << length_bits) - 1);
    rows[i] = view_weights[(first_row + row) / rows_per_view] *
              padded[(Index{row} << length_bits) + column];
  }
};

}  // namespace loops
}  // namespace ff::tomo
