// Projection matching, after Odstrcil et al., Opt. Express 27, 36637 (2019). The views, moved back
// by their shifts so far, are reconstructed and projected again. How each differs from its
// projection gives the next step of its shift.
#pragma once

#include "kernels/tomo/prepare/projection_matching.hpp"
#include "src/tomo/align/view_shifts.hpp"
#include "src/tomo/fbp.hpp"
#include "src/tomo/projector.hpp"

namespace ff::tomo {

struct MatchSettings {
  bool positive = true;  ///< the volume is held at 0 or more
  bool wide = false;     ///< the sample reaches beyond the detector, so only fine detail can match
  bool offset_scan = false;
  Precision precision = Precision::fast;
  std::vector<Index> blank_views{};  ///< take no part, and no steps

  [[nodiscard]] ProjectorSettings projector(Device device) const {
    return {device, BackProjection::unweighted, precision};
  }
};

/// The smooth reconstruction that views are compared with.
Fbp fbp_for_matching(const Geometry& geometry, const MatchSettings& settings);

/// They are 0 in a `margin` at each end, and rise from there. A cone may get a wider one: its outer
/// rays leave the part of the volume that all views see, and the model lacks what they pass there.
std::vector<float> weights_of_rows(const Geometry& geometry, Index margin);

/// At one size of the pixels. Ranks split the views, and each holds the whole volume.
class Matcher {
 public:
  /// `geometry` describes the views; the volume is chosen here. Collective.
  Matcher(const Communicator& ranks, Device device, const Geometry& geometry,
          const MatchSettings& settings);

  /// On the device of a rank with those views, beside its data.
  static Index bytes(Device device, const Geometry& geometry, const MatchSettings& settings,
                     Range views);

  /// The next step of all views' shifts, of at most a pixel each, from this rank's views.
  /// Collective.
  [[nodiscard]] ViewShifts step(const View<const float>& data, const ViewShifts& shifts);

 private:
  /// Fills `moved_`, and returns the rows of each view that came from the detector.
  Array<Range> move_back(const View<const float>& data, const ViewShifts& shifts) const;
  void make_model();
  void smooth(const View<const float>& frames, const View<float>& result) const;

  Communicator ranks_;
  MatchSettings settings_;
  Geometry geometry_;
  Share share_;
  RankGrid grid_;
  Fbp fbp_;
  Projector projector_;
  std::optional<Projector> widened_;  ///< back-projects an offset scan's wider views
  Array<float> volume_;
  Array<float> moved_;
  Array<float> model_;
  Array<float> smooth_model_;
  Array<float> scratch_;
  Array<float> row_weights_;
  Array<float> column_weights_;
  bool has_model_ = false;
};

}  // namespace ff::tomo
