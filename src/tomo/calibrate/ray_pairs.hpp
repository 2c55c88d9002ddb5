// Rays that a scan measures twice. In the source's plane, the ray at U columns from the centre in
// the view at angle t is also the ray at -U in the view at t + pi - 2 atan(U / D), where D is the
// distance from the source to the detector. The two measurements agree only about the right centre,
// with the right turning direction and roll.
#pragma once

#include "src/tomo/calibrate/scan_sample.hpp"

namespace ff::tomo {

/// What pairing needs to know of a scan.
struct PairGeometry {
  std::vector<double> radians;  ///< of all its views
  double distance = INFINITY;   ///< D, in columns
  double aspect = 1;            ///< a pixel's width over its height
  double center_row = 0;
  /// Of a helix: by how many rows the source's shadow at the axis rises from the first view to one
  /// a radian further on.
  double rise = 0;
};

/// The views that a sample needs for pairs: at most a few hundred, and none if no ray is seen
/// twice.
std::vector<Index> views_for_pairs(const PairGeometry& geometry, Index columns);

/// A guess at where the rotation axis lies on the detector.
struct AxisTrial {
  double center;  ///< its column, at the centre row
  double roll;    ///< of the detector, in radians
};

/// How much the two measurements a and b of the rays along one line differ.
struct PairCost {
  /// sum (a - b)^2 over the sum of their variances: 0 if they agree, and about 1 if they are
  /// unrelated.
  double plain = 1;
  /// The same, once each U's mean over the views is taken from a and from b. That removes any fixed
  /// pattern of the detector, and with it all of a sample that is round about the axis.
  double varying = 1;
  /// The mean square of those means' differences, over what noise alone would give.
  double pattern = 0;
};

/// A sample, laid out for pairing.
class PairedViews {
 public:
  /// `sample` should be smoothed, so that interpolation does not favour some centres.
  explicit PairedViews(const ScanSample& sample);

  /// Fills `values` with every view's value at a fractional band and column.
  void at(double band, double column, std::span<float> values) const;

  ScanSample layout;            ///< the sample without its values
  double variance = 0;          ///< of all values
  double varying_variance = 0;  ///< about each pixel's mean over the views

 private:
  std::vector<float> values_;  ///< [band, column, view], in a unit near their magnitude
};

class RayPairs {
 public:
  /// The views must outlive this.
  RayPairs(const PairedViews& views, const PairGeometry& geometry);

  [[nodiscard]] bool empty() const { return offsets_.empty(); }

  /// Along the line that crosses the axis `height` rows from the centre row, up to `reach` columns
  /// from the axis, and at no more than `most_offsets` values of U.
  [[nodiscard]] PairCost cost(AxisTrial axis, double height, double reach,
                              Index most_offsets) const;

 private:
  /// Places in the sample. The second measurement is interpolated between two views.
  struct Pair {
    Index first;
    Index before;
    Index after;
    float share;  ///< of `after`
  };

  /// The pairs at one U.
  struct Offset {
    double columns;
    double rows;  ///< in a helix, the first ray lies this far above the line, and the second below
    std::vector<Pair> pairs;
  };

  const PairedViews& views_;
  double aspect_;
  double center_row_;
  std::vector<Offset> offsets_;  ///< by rising U
};

}  // namespace ff::tomo
