#include "src/tomo/align/flow_terms.hpp"

#include "kernels/tomo/prepare/optical_flow.hpp"
#include "src/tomo/align/binned_views.hpp"
#include "src/tomo/geometry/deformation.hpp"

namespace ff::tomo {
namespace {

/// With a Gaussian of 0.7 pixels along the last two axes.
void smooth_planes(const View<float>& planes, const View<float>& scratch) {
  const Array<Taps> taps = upload(std::vector{Taps::smoothing()}, planes.device());
  filter_frames(taps, Along::columns, planes, scratch);
  filter_frames(taps, Along::rows, scratch, planes);
}

void smooth_volume(const View<float>& volume, const View<float>& scratch) {
  smooth_planes(volume, scratch);
  const Shape slices{1, volume.extent(0), volume.extent(1) * volume.extent(2)};
  filter_frames(upload(std::vector{Taps::smoothing()}, volume.device()), Along::rows,
                volume.reshaped(slices), scratch.reshaped(slices));
  copy(scratch, volume);
}

/// Most samples are taller than the detector. What moves into its outer rows is not in the volume,
/// and would pass for more movement.
void fade_outer_rows(const Geometry& geometry, const View<float>& views) {
  std::vector<float> weights;
  for (const float weight : weights_of_rows(geometry, geometry.rows / 12))
    weights.insert(weights.end(), geometry.columns, weight);
  const Array<float> mask = upload(weights, views.device());
  for (const Range view : split_range({0, views.extent(0)}, 1)) apply_mask(mask, views.part(view));
}

/// Each view's weight for a key, with a mean of 1.
std::vector<double> nearness_to(Index key, std::vector<double> times) {
  for (double& time : times) time = std::max(1 - std::abs(time - static_cast<double>(key)), 0.0);
  const double mean = std::reduce(times.begin(), times.end()) / static_cast<double>(times.size());
  for (double& weight : times) weight /= mean;
  return times;
}

}  // namespace

FlowTerms flow_terms(const Communicator& ranks, const Geometry& geometry,
                     const MatchSettings& settings, const View<const float>& views,
                     const Shape& shape) {
  const Device device = views.device();
  const Share share = share_with(geometry, views_of(geometry, ranks.size(), ranks.rank()));
  const ProjectorSettings kernels = settings.projector(device);
  const Fbp fbp = fbp_for_matching(geometry, settings);
  const Geometry& widened = fbp.filtered_geometry();
  const Array<float> volume(geometry.volume, device);
  const Array<float> error(geometry.volume, device);
  const Array<float> residual(views.shape(), device);
  const Array<float> filtered(shape_of(projection_box(widened, share)), device);
  const Array<float> means(shape, device);

  copy(views, residual);
  fbp.filter(share, residual, filtered);
  Projector(widened, share, RankGrid(), kernels).adjoint(filtered, volume);
  ranks.allreduce(volume);
  zero_uncovered(geometry, settings.offset_scan, 0, volume);
  Projector(geometry, share, RankGrid(), kernels).forward(volume, residual);
  axpby(1, views, -1, residual);
  fade_outer_rows(geometry, residual);
  // Smoothed, it holds less noise, which any interpolation would change.
  const View<float> smooth = filtered.reshaped(views.shape());
  {
    const Array<float> scratch(views.shape(), device);
    copy(residual, smooth);
    for (int pass = 0; pass < 2; ++pass) smooth_planes(smooth, scratch);
  }
  const std::vector<double> sums = ranks.allreduce_each({dot(smooth, smooth), dot(views, views)});
  fbp.filter(share, residual, filtered);
  smooth_volume(volume, error);
  mean_flow_terms(volume, {}, means);
  FlowTerms terms{sums[1] > 0 ? std::sqrt(sums[0] / sums[1]) : 0, download(means), {}};

  for (Index key = 0; key < geometry.deformation->field.shape[0]; ++key) {
    const std::vector<double> weights = nearness_to(key, geometry.deformation->times);
    Range near = share.views;
    while (!near.empty() && weights[near.begin] == 0) ++near.begin;
    while (!near.empty() && weights[near.end - 1] == 0) --near.end;
    const Array<float> weighted(shape_of(projection_box(widened, share_with(geometry, near))),
                                device);
    for (Index view = near.begin; view < near.end; ++view) {
      axpby(static_cast<float>(weights[view]),
            filtered.part(Range{0, 1}.shifted(view - share.views.begin)), 0,
            weighted.part(Range{0, 1}.shifted(view - near.begin)));
    }
    Projector(widened, share_with(geometry, near), RankGrid(), kernels).adjoint(weighted, error);
    mean_flow_terms(volume, error, means);
    ranks.allreduce(means);
    terms.products.push_back(download(means));
  }
  return terms;
}

Index flow_terms_bytes(Device device, const Geometry& geometry, const MatchSettings& settings,
                       Range views) {
  const Share share = share_with(geometry, views);
  const Fbp fbp = fbp_for_matching(geometry, settings);
  const Geometry& widened = fbp.filtered_geometry();
  const KeyFields& field = geometry.deformation->field;
  const Index values = 2 * element_count(geometry.volume) +
                       views.size() * geometry.rows * (geometry.columns + 2 * widened.columns) +
                       3 * std::ssize(field.nodes) / field.shape[0];
  return values * Index{sizeof(float)} + fbp.bytes(share) +
         Projector::bytes(widened, share, settings.projector(device), Task::iterate);
}

}  // namespace ff::tomo
