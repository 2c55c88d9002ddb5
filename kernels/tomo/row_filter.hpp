// Convolution of every detector row with one even kernel.
#pragma once

#include <vector>

#include "kernels/core/array.hpp"

namespace ff::tomo {

/// The length to which rows are padded with zeros: the first power of two >= 2 columns.
Index padded_row_length(Index columns);

/// The memory that filter_rows needs beside the projections.
Index row_filter_bytes(Index rows, Index columns);

/// In place on projections [view, row, column]. `response` is the kernel's real spectrum at the
/// frequencies 0, ..., padded_row_length / 2. Each view is also multiplied by its weight.
void filter_rows(const std::vector<float>& response, const std::vector<float>& view_weights,
                 const View<float>& projections);

namespace loops {

struct PadRows {
  const float* rows;
  Index count;  ///< rows past these become zeros
  Index columns;
  int length_bits;
  float* padded;
  FF_HD void operator()(Index i) const {
    const Index row = i >> length_bits;
    const Index column = i - (row << length_bits);
    padded[i] = row < count && column < columns ? rows[row * columns + column] : 0.0F;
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
  unsigned columns;
  unsigned rows_per_view;
  unsigned first_row;         ///< within its view
  const float* view_weights;  ///< from that view on
  float* rows;
  FF_HD void operator()(Index i) const {
    const unsigned row = static_cast<unsigned>(i) / columns;
    const unsigned column = static_cast<unsigned>(i) % columns;
    rows[i] = view_weights[(first_row + row) / rows_per_view] *
              padded[(Index{row} << length_bits) + column];
  }
};

}  // namespace loops
}  // namespace ff::tomo
