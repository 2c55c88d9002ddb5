#pragma once

#include "kernels/core/array.hpp"

namespace ff::tomo {

/// Some views and rows of a scan, [view, row, column], and which of the scan's those are.
template <class T>
struct RowsOf {
  View<T> values;
  Range views;
  Range rows;
};

/// Copies the views and rows that both arrays have, or `adds` them.
void copy_common_rows(const RowsOf<const float>& from, const RowsOf<float>& to, bool adds);

namespace loops {

struct CopyRows {
  const float* from;
  Index from_stride;  ///< this and the next: between views
  Index to_stride;
  Index length;  ///< of the rows of one view
  bool adds;
  float* to;

  template <class Team>
  FF_KERNEL void operator()(Index piece, Team team) const {
    const Index pieces = (length + piece_length - 1) / piece_length;
    const float* const source = from + piece / pieces * from_stride;
    float* const target = to + piece / pieces * to_stride;
    const Index begin = piece % pieces * piece_length;
    const Index end = begin + piece_length < length ? begin + piece_length : length;
    for (Index i = begin + team.member(); i < end; i += Team::size)
      target[i] = adds ? target[i] + source[i] : source[i];
  }

  static constexpr Index piece_length = 4096;
};

}  // namespace loops
}  // namespace ff::tomo
