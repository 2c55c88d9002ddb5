#include "src/tomo/align/matcher.hpp"

#include "src/tomo/align/binned_views.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/extents.hpp"

namespace ff::tomo {
namespace {

/// With voxels as large as the pixels' shadows, and a volume that covers what the views see.
Geometry with_own_volume(Geometry geometry) {
  const ViewVectors& view = geometry.views[0];
  const double width = length(view.u) / magnification(geometry);
  geometry.voxel = {width, width, length(view.v) / magnification(geometry)};
  geometry.center = {0, 0, height_of_middle_row(geometry)};
  geometry.pixel_samples = geometry.voxel_samples = 1;
  geometry.volume = volume_covering(geometry, mirrored_columns(geometry));
  return geometry;
}

}  // namespace

Fbp fbp_for_matching(const Geometry& geometry, const MatchSettings& settings) {
  const Orbit orbit = fit_orbit(geometry);
  FbpSettings filtering{Filter::hann, settings.wide ? 2.0 : 1.0, settings.offset_scan};
  filtering.widest_step = 4 * std::numbers::pi / static_cast<double>(geometry.views.size());
  return {geometry, orbit, filtering};
}

std::vector<float> weights_of_rows(const Geometry& geometry, Index margin) {
  if (geometry.beam == Beam::cone && geometry.rows >= 8) {
    const Orbit orbit = fit_orbit(geometry);
    const double radius = covered_radius(geometry, orbit, true);
    const double lost = std::min(radius / (orbit.radius + radius), 0.3);
    margin = std::max<Index>(margin, std::llround(lost * static_cast<double>(geometry.rows)));
  }
  std::vector<float> weights(geometry.rows);
  std::ranges::copy(tukey_window(geometry.rows - 2 * margin, 0.2), weights.begin() + margin);
  return weights;
}

Matcher::Matcher(const Communicator& ranks, Device device, const Geometry& geometry,
                 const MatchSettings& settings)
    : ranks_(ranks),
      settings_(settings),
      geometry_(with_own_volume(geometry)),
      share_(share_with(geometry_, views_of(geometry, ranks.size(), ranks.rank()))),
      grid_(ranks, {1, ranks.size()}),
      fbp_(fbp_for_matching(geometry_, settings)),
      projector_(geometry_, share_, grid_, settings.projector(device)),
      volume_(projector_.domain().shape, device),
      moved_(projector_.range().shape, device),
      model_(moved_.shape(), device),
      smooth_model_(moved_.shape(), device),
      scratch_(moved_.shape(), device),
      row_weights_(upload(weights_of_rows(geometry_, 0), device)),
      column_weights_(upload(tukey_window(geometry.columns, 0.2), device)) {
  if (settings.offset_scan)
    widened_.emplace(fbp_.filtered_geometry(), share_, grid_, settings.projector(device));
}

Index Matcher::bytes(Device device, const Geometry& geometry, const MatchSettings& settings,
                     Range views) {
  const Geometry own = with_own_volume(geometry);
  const Share share = share_with(own, views);
  const Index values = element_count(own.volume) + 4 * views.size() * own.rows * own.columns;
  return values * Index{sizeof(float)} + fbp_for_matching(own, settings).bytes(share) +
         (settings.offset_scan ? 3 : 1) *
             Projector::bytes(own, share, settings.projector(device), Task::iterate);
}

Array<Range> Matcher::move_back(const View<const float>& data, const ViewShifts& shifts) const {
  std::vector<Taps> down;
  std::vector<Taps> along;
  std::vector<Range> valid;
  const Index rows = geometry_.rows;
  for (Index view = share_.views.begin; view < share_.views.end; ++view) {
    down.push_back(Taps::shifting(shifts[2 * view]));
    along.push_back(Taps::shifting(shifts[2 * view + 1]));
    const Index whole = std::clamp<Index>(std::lround(shifts[2 * view]), -rows, rows);
    const bool blank = std::ranges::count(settings_.blank_views, view) > 0;
    valid.push_back(blank ? Range{}
                          : Range{std::max<Index>(-whole, 0), std::min(rows, rows - whole)});
  }
  filter_frames(upload(along, data.device()), Along::columns, data, scratch_);
  filter_frames(upload(down, data.device()), Along::rows, scratch_, moved_);
  return upload(valid, data.device());
}

void Matcher::make_model() {
  copy(moved_, scratch_);
  if (widened_) {
    const Array<float> filtered(widened_->range().shape, volume_.device());
    fbp_.filter(share_, scratch_, filtered);
    widened_->adjoint(filtered, volume_);
  } else {
    fbp_.filter(share_, scratch_, scratch_);
    projector_.adjoint(scratch_, volume_);
  }
  zero_uncovered(geometry_, settings_.offset_scan, 0, volume_);
  // A wide sample's grey values have an unknown offset.
  if (settings_.positive && !settings_.wide) clamp({0}, volume_);
  projector_.forward(volume_, model_);
  has_model_ = true;
}

void Matcher::smooth(const View<const float>& frames, const View<float>& result) const {
  const auto taps = [&](bool slope) {
    return upload(std::vector{Taps::smoothing(slope)}, frames.device());
  };
  filter_frames(taps(settings_.wide), Along::columns, frames, scratch_);
  filter_frames(taps(false), Along::rows, scratch_, result);
}

// A view a that is still off by (dv, du) differs from the model m by -dv dm/dv - du dm/du.
ViewShifts Matcher::step(const View<const float>& data, const ViewShifts& shifts) {
  const Array<Range> valid = move_back(data, shifts);
  if (has_model_) fill_rows(valid, model_, moved_);
  make_model();
  axpby(-1, model_, 1, moved_);
  smooth(moved_, moved_);
  smooth(model_, smooth_model_);
  const std::vector<SlopeMoments> moments =
      slope_moments(smooth_model_, moved_, valid, row_weights_, column_weights_);
  double trace = 0;
  for (const SlopeMoments& view : moments) trace += view.vv + view.uu;
  const double ridge = 1e-3 * ranks_.allreduce(trace) / static_cast<double>(geometry_.views.size());
  ViewShifts steps(shifts.size());
  for (Index own = 0; own < std::ssize(moments) && ridge > 0; ++own) {
    const auto [vv, vu, uu, vr, ur] = moments[own];
    const double determinant = (vv + ridge) * (uu + ridge) - vu * vu;
    double* const step = &steps[2 * (share_.views.begin + own)];
    step[0] = std::clamp((vu * ur - (uu + ridge) * vr) / determinant, -1.0, 1.0);
    step[1] = std::clamp((vu * vr - (vv + ridge) * ur) / determinant, -1.0, 1.0);
  }
  return ranks_.allreduce_each(std::move(steps));
}

}  // namespace ff::tomo
