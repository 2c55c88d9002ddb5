#include "src/holo/fit/objective.hpp"

#include "kernels/solve/vector_ops.hpp"

namespace ff::holo {
namespace {

/// The ray plane, if the views count, and then the planes in focus.
std::vector<double> fan_depths(const Aim& aim) {
  std::vector<double> depths = aim.depths;
  if (aim.views) depths.insert(depths.begin(), 0);
  return depths;
}

/// The rays along one axis; none unless the views count.
Index rays_along(const Optics& optics, const Aim& aim, Axis axis) {
  const AnalysisAxis along(optics.window(axis, 0), optics.plane()[axis == Axis::down ? 0 : 1]);
  return aim.views ? Index{along.views} * along.places : 0;
}

Slopes slopes_at(const Optics& optics, double z) {
  return {static_cast<float>(optics.parting(Axis::down, z)),
          static_cast<float>(optics.parting(Axis::across, z))};
}

}  // namespace

Fan::Size fan_size(const Optics& optics, const Aim& aim, const Share& share) {
  double farthest = 0;
  for (const double depth : fan_depths(aim))
    farthest = std::max(farthest, std::abs(depth - optics.distance));
  Index frames = 0;
  for (Index channel = 0; channel < optics.channels(); ++channel)
    frames = std::max(frames, share.planes_of(channel).size());
  return {optics.plane(), optics.plane_for_travel(farthest), std::ssize(fan_depths(aim)), frames};
}

// A quarter of what light spreads on its way to the hologram.
Shape spare_border(const Optics& optics) {
  Shape border = optics.plane();
  for (const Axis axis : {Axis::down, Axis::across}) {
    Index& side = border[axis == Axis::down ? 0 : 1];
    const double spread = std::abs(optics.parting(axis, optics.distance)) * optics.period(axis) / 2;
    side = std::min(std::lround(spread / 4), side / 8);
  }
  return border;
}

Objective::Objective(const Optics& optics, Aim aim, const TargetViews& views, const Share& share,
                     const Communicator& ranks, Device device)
    : aim_(std::move(aim)),
      share_(share),
      ranks_(ranks),
      size_(fan_size(optics, aim_, share)),
      rays_(rays_along(optics, aim_, Axis::down) * rays_along(optics, aim_, Axis::across)) {
  const Index pixels = element_count(size_.field);
  if (share.size() > 0) {
    fan_ = plan_fan(size_, device);
    waves_ = Array<Complex>({size_.planes * size_.frames * pixels}, device);
    halfway_ = Array<Complex>(
        {2, size_.frames * size_.field[0] * rays_along(optics, aim_, Axis::across)}, device);
    sums_ = Array<float>({rays_ + std::ssize(aim_.depths) * pixels}, device);
  }
  for (Index channel = 0; channel < optics.channels(); ++channel) {
    const bool own = !share.planes_of(channel).empty();
    const Communicator group = ranks.size() == 1 ? ranks : ranks.split(own ? 0 : 1);
    if (own) channels_.push_back(make_channel(optics, views, channel, group));
  }
  // In this order, ranks that share a channel reach it at about the same time.
  std::ranges::sort(channels_, {}, [](const Channel& channel) {
    return std::tuple(channel.group.size() == 1, channel.number % 2, channel.number);
  });
}

Objective::Channel Objective::make_channel(const Optics& optics, const TargetViews& views,
                                           Index number, Communicator group) const {
  const Device device = sums_.device();
  const std::vector<double> depths = fan_depths(aim_);
  std::vector<Transfer> transfers;
  for (const double depth : depths) {
    transfers.push_back(optics.travel(number, depth - optics.distance));
    transfers.back().aperture = aim_.aperture;
  }
  const RayWindow down = optics.window(Axis::down, number);
  const RayWindow across = optics.window(Axis::across, number);
  const auto band = [&](const RayWindow& window) {
    return std::min(window.views == 1 ? 1 : window.views * window.step, aim_.aperture);
  };
  Channel channel{number,
                  share_.planes_of(number),
                  std::move(group),
                  fan_->tabulate(transfers),
                  {down, across, size_.field, device},
                  band(down) * band(across),
                  1,
                  {sums_.shape(), device},
                  {size_.field, device}};
  const auto gain = [](const RayWindow& window, const AnalysisAxis& axis) {
    return window.views == 1 ? 1 : 1 / (window.step * axis.stride);
  };
  channel.ray_gain = gain(down, channel.analysis.down()) * gain(across, channel.analysis.across());
  if (aim_.views) {
    const Slopes widest{static_cast<float>(aim_.aperture / 2 / down.step),
                        static_cast<float>(aim_.aperture / 2 / across.step)};
    ray_targets(views(number, 0), channel.analysis, slopes_at(optics, optics.distance), widest,
                channel.targets.part({0, rays_}));
  }
  const Index pixels = element_count(size_.field);
  const Shape border = spare_border(optics);
  for (Index plane = 0; plane < std::ssize(aim_.depths); ++plane) {
    focal_target(views(number, plane), slopes_at(optics, aim_.depths[plane]), border,
                 channel.targets.part(Range{0, pixels}.shifted(rays_ + plane * pixels)));
  }
  focal_target(views(number, 0), slopes_at(optics, depths[0]), border, channel.first);
  return channel;
}

View<Complex> Objective::propagate(const Channel& channel, const View<const Complex>& fields) {
  View<Complex> waves =
      waves_.reshaped({size_.planes, channel.planes.size(), size_.field[0], size_.field[1]});
  fan_->forward(channel.transfers, fields.part(channel.planes), waves);
  return waves;
}

Objective::Value Objective::descend(const View<const Complex>& fields,
                                    const std::function<void(const Slope&)>& step) {
  const Range rays{0, rays_};
  const Range focus{rays_, sums_.size()};
  const auto pixels = static_cast<double>(element_count(size_.field));
  double misfit = 0;
  double wanted = 0;
  for (const Channel& channel : channels_) {
    const View<Complex> waves = propagate(channel, fields);
    const View<Complex> first =
        waves.reshaped({channel.planes.size(), size_.field[0], size_.field[1]});
    if (aim_.views) channel.analysis.intensities(first, halfway_.part({0, 1}), sums_.part(rays));
    sum_intensities(waves.part({aim_.views ? 1 : 0, size_.planes}), sums_.part(focus));
    channel.group.allreduce(sums_);

    const Agreement of_rays =
        agreement_of(channel.targets.part(rays), sums_.part(rays), share_.frames());
    const Agreement of_focus =
        agreement_of(channel.targets.part(focus), sums_.part(focus), share_.frames());
    const double dimming = std::sqrt(channel.band_share);
    const double shown = channel.band_share * of_rays.shown + of_focus.shown;
    const double best = shown > 0 ? (dimming * of_rays.products + of_focus.products) / shown : 0;
    const double tie = 16 * (1 - channel.band_share);
    double curvature = 0;
    const auto weigh = [&](Range term, const Agreement& agreement, double common, double gain) {
      const double own = agreement.best_scale();

      const double even = pixels / agreement.count * std::lerp(own * own, common * common, tie);
      const double pull = pixels / agreement.count * std::lerp(own, common, tie);
      weigh_misfit(channel.targets.part(term), share_.frames(), even, pull, sums_.part(term));
      curvature += even * gain;
      if (channel.group.rank() > 0) return;
      misfit += std::lerp(agreement.misfit(own), agreement.misfit(common), tie);
      wanted += agreement.targets;
    };
    weigh(rays, of_rays, dimming * best, channel.ray_gain);
    weigh(focus, of_focus, best, static_cast<double>(aim_.depths.size()));

    if (aim_.views)
      channel.analysis.weighted_adjoint(halfway_.part({0, 1}), sums_.part(rays),
                                        halfway_.part({1, 2}), first);
    fan_->adjoint(channel.transfers, waves, sums_.part(focus), first);
    step({channel.number, channel.planes, first, curvature});
  }
  const std::vector<double> totals = ranks_.allreduce_each({misfit, wanted});
  return {totals[0], totals[1]};
}

void Objective::light(const View<Complex>& fields) {
  for (const Channel& channel : channels_) {
    const View<float> sums = sums_.reshaped(size_.field);
    sum_intensities(propagate(channel, fields).part({0, 1}), sums);
    channel.group.allreduce(sums);
    const Agreement agreement = agreement_of(channel.first, sums, share_.frames());
    const View<float> own = as_floats(fields.part(channel.planes));
    axpby(static_cast<float>(std::sqrt(agreement.targets / agreement.shown)), own, 0, own);
  }
}

Index Objective::bytes(const Optics& optics, const Aim& aim, const Share& share, Device device) {
  if (share.size() == 0) return 0;
  const Fan::Size size = fan_size(optics, aim, share);
  const Index pixels = element_count(size.field);
  const Index across = rays_along(optics, aim, Axis::across);
  const Index targets =
      across * rays_along(optics, aim, Axis::down) + std::ssize(aim.depths) * pixels;
  const Index terms = size.planes * (size.padded[0] + size.padded[1]) * Index{sizeof(AxisTerm)};
  return Fan::bytes(size, device) +
         size.frames * (size.planes * pixels + 2 * size.field[0] * across) *
             Index{sizeof(Complex)} +
         targets * Index{sizeof(float)} +
         share.channels().size() * ((targets + pixels) * Index{sizeof(float)} + terms);
}

}  // namespace ff::holo
