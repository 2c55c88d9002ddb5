#include "src/holo/views/scene_depth.hpp"

#include <cmath>

#include "src/holo/views/disparity_file.hpp"
#include "src/holo/views/grey_views.hpp"

namespace ff::holo {
namespace {

/// The finer of the sizes that the views and the hologram share.
Shape searched_size(const ChosenViews& views) {
  const Image& stored = views.source().format;
  const double share =
      std::min(static_cast<double>(views.hogels().height) / static_cast<double>(stored.height),
               static_cast<double>(views.hogels().width) / static_cast<double>(stored.width));
  return {std::max(std::lround(share * static_cast<double>(stored.height)), 1L),
          std::max(std::lround(share * static_cast<double>(stored.width)), 1L)};
}

/// Stored pixels in one of that size.
float unit_of(const ChosenViews& views, const Shape& size) {
  return static_cast<float>(views.source().format.width) / static_cast<float>(size[1]);
}

/// In eighths of a pixel, unless that takes too many; finer where the range is short. It reaches
/// beyond the range, which leaves out the rarest values.
Trials trials_within(Bounds range, float unit) {
  const float margin = 0.25F + 0.15F * (range.upper - range.lower) / unit;
  const float span = (range.upper - range.lower) / unit + 2 * margin;
  const int steps = std::clamp(static_cast<int>(8 * span), 32, 128);
  return {range.lower / unit - margin, span / static_cast<float>(steps), steps + 1};
}

Picture find_map(const ChosenViews& views, const GridSample& sample, Bounds range, Device device) {
  const Shape size = searched_size(views);
  const float unit = unit_of(views, size);
  GreyViews grey(views.source(), views.tone(), size);
  const Matches matches = Cross(grey, sample, sample.counts[0] / 2, sample.counts[1] / 2, size,
                                trials_within(range, unit), device)
                              .disparities();
  Picture map{size, matches.disparity};
  for (std::size_t i = 0; i < map.values.size(); ++i) {
    const bool tells =
        matches.mean[i] - matches.least[i] > std::max(0.001F, 0.3F * matches.mean[i]);
    map.values[i] = tells ? unit * map.values[i] : NAN;
  }
  map.fill_gaps();
  return map;
}

}  // namespace

SceneDepth::SceneDepth(const ChosenViews& views, const Optics& optics, DepthSource source)
    : views_(views), optics_(optics), source_(std::move(source)) {
  const GridSample sample(views.source().grid, views.choice().order);
  // A single stored map is of the grid's very middle, where an even grid has no view.
  const bool central = source_.file && source_.file->shape().size() == 2;
  const auto steps = [&](Axis axis, std::size_t side) {
    const Index doubled = central ? sample.order.grid(sample.stored)[side] - 1
                                  : 2 * sample.place(side, sample.counts[side] / 2);
    return static_cast<float>(views.steps_from_middle(axis, static_cast<double>(doubled) / 2));
  };
  v_ = steps(Axis::down, 0);
  u_ = steps(Axis::across, 1);
}

Array<float> SceneDepth::middle(const Run& run) const {
  const GridSample sample(views_.source().grid, views_.choice().order);
  Array<float> map = zeros<float>(optics_.plane(), run.device());
  if (run.ranks.rank() == 0 && source_.file) {
    fit(DisparityFile(source_.file, views_.source()).of_view(sample.middle_number()), v_, u_, map);
  } else if (run.ranks.rank() == 0 && source_.range) {
    fit(find_map(views_, sample, *source_.range, run.device()), v_, u_, map);
  }
  run.ranks.allreduce(map);
  return map;
}

void SceneDepth::fit(const Picture& map, float v, float u, const View<float>& fitted) const {
  const Image& stored = views_.source().format;
  const auto bin = static_cast<double>(views_.choice().bin);
  const MapFit fit{
      views_.fit(optics_, Axis::down, map.shape[0], static_cast<double>(stored.height) / bin,
                 source_.ray_plane),
      views_.fit(optics_, Axis::across, map.shape[1], static_cast<double>(stored.width) / bin,
                 source_.ray_plane),
      v,
      u,
      static_cast<float>(optics_.scale * static_cast<double>(views_.choice().step) / bin),
      static_cast<float>(-optics_.scale * source_.ray_plane)};
  fit_map(fit, upload(map.values, fitted.device()), fitted);
}

ViewMaps SceneDepth::of_each_view(const View<const float>& middle_map) const {
  const Device device = middle_map.device();
  const Hogels& hogels = optics_.hogels;
  const Shape plane = optics_.plane();
  std::optional<DisparityFile> file;
  if (source_.file) file.emplace(source_.file, views_.source());
  const bool stored = file && file->has_each_view();
  // Other views' own maps may see further than the middle one.
  const float largest = static_cast<float>(
      std::max(Space{plane, device, Communicator::self()}.max(middle_map), 1.0) * (stored ? 4 : 1));
  Array<std::int16_t> maps({hogels.views(), plane[0], plane[1]}, device);
  const ViewDisparities format{maps.data(), std::exp2(std::ceil(std::log2(largest)) - 14),
                               static_cast<float>(optics_.pitch_x / optics_.pitch_y)};
  const Array<int> scratch(plane, device);
  const Array<float> own(stored ? plane : Shape{0}, device);
  for (Index view = 0; view < hogels.views(); ++view) {
    const Index row = view / hogels.across;
    const float v = static_cast<float>(row) - 0.5F * static_cast<float>(hogels.down - 1);
    const float u =
        static_cast<float>(view % hogels.across) - 0.5F * static_cast<float>(hogels.across - 1);
    if (stored) {
      fit(file->of_view(views_.stored_number(view)), v, u, own);
      clamp({-largest, largest}, own);
      move_map(own, 0, 0, format, scratch, maps.part({view, view + 1}));
    } else {
      move_map(middle_map, v - v_, u - u_, format, scratch, maps.part({view, view + 1}));
    }
  }
  return {std::move(maps), format};
}

Index SceneDepth::bytes(bool each_view) const {
  const Index maps =
      element_count(optics_.plane()) * (optics_.hogels.views() + 4) * Index{sizeof(std::int16_t)};
  const Shape size = searched_size(views_);
  const Index search =
      !source_.file && source_.range
          ? Cross::bytes(size, trials_within(*source_.range, unit_of(views_, size)))
          : 0;
  const Image& view = views_.source().format;
  return (source_.file ? view.height * view.width * Index{sizeof(float)} : 0) +
         std::max(each_view ? maps : 0, search);
}

}  // namespace ff::holo
