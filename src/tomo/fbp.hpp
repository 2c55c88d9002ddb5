// Filtered back-projection for any circular scan: FBP for parallel rays, and for a cone the method
// of Feldkamp, Davis and Kress. Each view is weighted, filtered along its rows with a ramp, and
// then back-projected with BackProjection::unweighted.
#pragma once

#include "kernels/tomo/prepare/row_filter.hpp"
#include "kernels/tomo/prepare/view_weights.hpp"
#include "src/tomo/decomposition.hpp"
#include "src/tomo/geometry/orbit.hpp"

namespace ff::tomo {

enum class Filter : std::uint8_t { ram_lak, shepp_logan, cosine, hamming, hann };

/// The windowed ramp at the frequencies 0, ..., length / 2 of rows padded to `length`.
std::vector<float> filter_response(Filter filter, Index length);

struct FbpSettings {
  Filter filter = Filter::ram_lak;
  double pad = 1;                ///< rows are widened to this many times by repeating their ends
  bool offset_scan = false;      ///< a full turn about an axis near the detector's edge
  std::optional<bool> parker{};  ///< by default, for a cone that makes no full turn
};

/// What the views cover. Angles are in radians.
struct Coverage {
  double gap = 0;      ///< the widest among the directions that the weights count on
  double span = 0;     ///< from the first view to the last
  double needed = 0;   ///< the span that a short scan needs; 0 without Parker's weights
  double axis_column;  ///< the mean over the views
  bool full_turn;
};

class Fbp {
 public:
  /// The orbit has no fault.
  Fbp(const Geometry& geometry, const Orbit& orbit, const FbpSettings& settings);

  [[nodiscard]] const Coverage& coverage() const { return coverage_; }

  /// Of the filtered views, which for an offset scan are wider than the data.
  [[nodiscard]] const Geometry& filtered_geometry() const { return filtered_; }

  /// Beside the projections.
  [[nodiscard]] Index bytes(const Share& share) const;

  /// Overwrites the share's projections too. `filtered` may be the same array.
  void filter(const Share& share, const View<float>& projections,
              const View<float>& filtered) const;

  /// The same, in place where that is possible.
  [[nodiscard]] Array<float> filtered(const Share& share, Array<float> projections) const;

 private:
  [[nodiscard]] bool widens() const { return filtered_.columns > row_filter_.columns; }
  std::vector<double> angle_steps(const Geometry& geometry, const Orbit& orbit,
                                  const FbpSettings& settings);

  Geometry filtered_;
  Coverage coverage_{};
  RowFilter row_filter_;
  std::vector<float> view_weights_;
  ScanWeights scan_weights_{};
  std::vector<ViewRays> rays_;  ///< empty where a view's pixels all have one weight
};

/// Zeroes a slab outside the circle that every view covers, or with `both_halves` one of every two
/// opposite views.
void zero_uncovered(const Geometry& geometry, bool both_halves, Index first_slice,
                    const View<float>& slab);

}  // namespace ff::tomo
