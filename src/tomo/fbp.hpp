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
  double pad = 1;            ///< rows are widened by this factor, by repeating their end pixels
  bool offset_scan = false;  ///< a full turn about an axis near the detector's edge
  /// Parker's short-scan weights. By default they are on for a cone that makes no full turn.
  std::optional<bool> parker{};
  /// The most radians that a view stands for. With such a limit, those beside a missing wedge reach
  /// into it.
  double widest_step = INFINITY;
};

/// What the views cover. Angles are in radians.
struct Coverage {
  double gap = 0;      ///< the widest gap between views, within the angles that the weights assume
  double span = 0;     ///< from the first view to the last
  double needed = 0;   ///< the span that a short scan needs; 0 without Parker's weights
  double axis_column;  ///< the column onto which the axis projects, averaged over the views
  bool full_turn;
};

class Fbp {
 public:
  /// `orbit.fault` must be empty.
  Fbp(const Geometry& geometry, const Orbit& orbit, const FbpSettings& settings);

  [[nodiscard]] const Coverage& coverage() const { return coverage_; }

  /// The geometry of the filtered views, which for an offset scan are wider than the data.
  [[nodiscard]] const Geometry& filtered_geometry() const { return filtered_; }

  /// The device memory that filtering a share needs, beside its projections.
  [[nodiscard]] Index bytes(const Share& share) const;

  /// Weights and filters a share's projections, and may overwrite them. `filtered` may be the same
  /// array.
  void filter(const Share& share, const View<float>& projections,
              const View<float>& filtered) const;

  /// As `filter`, but returns the result, in the same array unless the views get wider.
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

/// Zeroes a slab outside the cylinder that every view covers. With `both_halves`, as in an offset
/// scan, it is enough that a view or its opposite covers a voxel.
void zero_uncovered(const Geometry& geometry, bool both_halves, Index first_slice,
                    const View<float>& slab);

}  // namespace ff::tomo
