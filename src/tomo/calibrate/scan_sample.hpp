// A bounded sample of a scan's line integrals on the host, on which its flaws are looked for.
#pragma once

#include "src/core/run.hpp"
#include "src/tomo/prepare/projection_reader.hpp"

namespace ff::tomo {

/// Some views, with all the file's columns, and its rows averaged in equal *bands*.
struct ScanSample {
  /// The ranks divide the reading, and all get the result. Blank views are left out. Collective.
  static ScanSample read(const Run& run, const Scan& scan, const Correction& correction,
                         std::vector<Index> views, Range rows);

  [[nodiscard]] Index count() const { return std::ssize(views); }

  /// A band of the view at that place in `views`.
  [[nodiscard]] std::span<const float> line(Index place, Index band) const {
    return std::span(values).subspan((place * bands + band) * columns, columns);
  }

  /// A view's place in `views`, if it is there.
  [[nodiscard]] std::optional<Index> place_of(Index view) const;

  /// The fractional band at a fractional row of the file.
  [[nodiscard]] double band_at(double row) const {
    return (row - static_cast<double>(first_row) - middle_of(band_rows)) /
           static_cast<double>(band_rows);
  }

  /// The same, with only those of its views.
  [[nodiscard]] ScanSample only(const std::vector<Index>& wanted) const;

  /// The same, blurred along the rows with a Gaussian of `sigma` columns.
  [[nodiscard]] ScanSample smoothed(double sigma) const;

  /// Moves each view back by its shift, which is [scan's view, row and column] in pixels.
  void undo_shifts(const std::vector<double>& shifts);

  std::vector<Index> views;  ///< their numbers in the scan, rising
  Index first_row = 0;
  Index band_rows = 1;
  Index bands = 0;
  Index columns = 0;
  std::vector<float> values{};  ///< [view, band, column]
};

/// `count` of the views, evenly spread, or all of them if there are no more.
std::vector<Index> evenly_among(const std::vector<Index>& views, Index count);

}  // namespace ff::tomo
