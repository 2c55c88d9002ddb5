#include "src/holo/views/disparity_file.hpp"

#include <cmath>

#include "src/core/quantile.hpp"

namespace ff::holo {
namespace {

struct Likeness {
  double same = 0;      ///< the share of the found disparities that the map comes close to
  double opposite = 0;  ///< and that its negative does
  double correlation = 0;
};

Likeness likeness_of(const Picture& map, const Picture& found, double unit) {
  if (found.values.empty()) return {};
  const Picture given = map.resampled(found.shape);
  Likeness likeness;
  Sums<6> sums{};
  for (std::size_t i = 0; i < found.values.size(); ++i) {
    const double a = given.values[i];
    const double b = found.values[i];
    if (!std::isfinite(b)) continue;
    likeness.same += std::abs(a - b) < 0.3 * unit ? 1 : 0;
    likeness.opposite += std::abs(a + b) < 0.3 * unit ? 1 : 0;
    sums = sums + Sums<6>{{1, a, b, a * a, b * b, a * b}};
  }
  const auto [count, a, b, aa, bb, ab] = sums.at;
  const double spreads = (aa - a * a / count) * (bb - b * b / count);
  return {likeness.same / count, likeness.opposite / count,
          spreads > 1e-6 * count * count ? (ab - a * b / count) / std::sqrt(spreads) : 0};
}

}  // namespace

std::optional<Bounds> range_of_disparities(const std::vector<float>& disparities) {
  if (disparities.empty()) return std::nullopt;
  return Bounds{static_cast<float>(quantile(disparities, 0.02)),
                static_cast<float>(quantile(disparities, 0.98))};
}

DisparityFile::DisparityFile(Source maps, const LightField& views)
    : maps_(std::move(maps)), grid_(views.grid) {
  const Shape view{views.format.height, views.format.width};
  const Shape each{grid_[0], grid_[1], view[0], view[1]};
  if (maps_->shape() != view && maps_->shape() != each) {
    throw InputError(
        fmt::format("{} is {}, but the disparities of {} are {} for the middle view, or {} for "
                    "all.\nGive a map of the views' stored size, or --disparity auto.",
                    maps_->name(), describe_shape(maps_->shape()), views.name, describe_shape(view),
                    describe_shape(each)));
  }
  middle_ = of_view(grid_[0] / 2 * grid_[1] + grid_[1] / 2);
}

Picture DisparityFile::of_view(Index stored_number) const {
  Box box = whole_box(maps_->shape());
  if (has_each_view()) {
    box[0] = Range{0, 1}.shifted(stored_number / grid_[1]);
    box[1] = Range{0, 1}.shifted(stored_number % grid_[1]);
  }
  Picture map{{maps_->shape().end() - 2, maps_->shape().end()}, read_values<float>(*maps_, box)};
  // A point that leaves the picture from one view to the next is not seen twice.
  const auto most = static_cast<float>(std::ranges::max(map.shape));
  const auto wild = std::ranges::find_if(
      map.values, [&](float value) { return std::isfinite(value) && std::abs(value) > most; });
  if (wild != map.values.end()) {
    throw InputError(fmt::format(
        "{} has the value {:g}, which is more than a view's size, so it seems to hold depths, as "
        "in metres.\nGive disparities, in pixels per view step, or --disparity auto.",
        maps_->name(), *wild));
  }
  if (std::ranges::none_of(map.values, [](float value) { return std::isfinite(value); }))
    throw InputError(
        fmt::format("{} has a map with no finite value.\nCorrect it, or give --disparity auto.",
                    maps_->name()));
  map.fill_gaps();
  return map;
}

std::optional<bool> DisparityFile::is_opposite(const Picture& found, double unit) const {
  const Likeness likeness = likeness_of(middle_, found, unit);
  if (std::abs(likeness.same - likeness.opposite) < 0.4) return std::nullopt;
  return likeness.opposite > likeness.same;
}

void DisparityFile::check(const Log& log, const Picture& found, double unit) const {
  const Likeness likeness = likeness_of(middle_, found, unit);
  if (likeness.same > 0.7) return;
  const auto [least, most] = std::ranges::minmax(middle_.values);
  const bool named = lower_case(Path(maps_->name()).filename()).find("depth") != std::string::npos;
  if (likeness.same < 0.4 && least >= 0 && most > 0 && (named || likeness.correlation < -0.3)) {
    throw InputError(fmt::format(
        "{} seems to hold depths, as in metres: its values run from {:.3g} to {:.3g}{}.\nGive "
        "disparities, in pixels per view step and positive when near, or --disparity auto.",
        maps_->name(), least, most,
        likeness.correlation < -0.3 ? ", and are least where the scene is near" : ""));
  }
  if (found.values.empty()) return;
  log.warn(
      "{} agrees with the views at only {:.0f} % of their pixels{}. Check its unit, its sign and "
      "which way is up.",
      maps_->name(), 100 * likeness.same, likeness.opposite > 0.5 ? ", but its negative fits" : "");
}

}  // namespace ff::holo
