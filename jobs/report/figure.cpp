#include "jobs/report/figure.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "jobs/report/markup.hpp"
#include "src/core/length.hpp"

namespace ff::jobs {
namespace {

constexpr Index most_planes = 129;
constexpr Index bytes_beside_planes = 16'000;

std::string place_on(const Pictured& of, std::size_t axis, Index index) {
  const auto meanings = of.meanings.find(axis);
  return fmt::format("{} = {}{}", of.axes[axis], index,
                     meanings == of.meanings.end() ? "" : " (" + meanings->second[index] + ")");
}

/// A picture of space keeps its proportions, unless it would be a mere line.
Area area_of(const Figure& figure) {
  constexpr double longest = 420;
  const auto length = [&](std::size_t axis) {
    return figure.of.steps[axis] * static_cast<double>(figure.cut.box[axis].size());
  };
  const double height = length(figure.cut.rows);
  const double width = length(figure.cut.columns);
  const double ratio = height > 0 && width > 0 ? std::clamp(height / width, 0.04, 25.0) : 0.75;
  return {64, 10, longest / std::max(ratio, 1.0), longest * std::min(ratio, 1.0)};
}

std::string draw_scale_bar(const Figure& figure, const Area& area) {
  const std::size_t axis = figure.cut.columns;
  const double width = figure.of.steps[axis] * static_cast<double>(figure.cut.box[axis].size());
  if (!(width > 0)) return "";
  const std::string& units = figure.of.step_units;
  const double length = round_step(width / 4);
  const Area bar{area.left, area.bottom() + 44, area.width * length / width, 4};
  return fmt::format(
      R"(<g class="scale-bar"><rect {}/>{}</g>)", bar.attributes(),
      draw_text(units == "m" ? length_text(length) : fmt::format("{:g} {}", length, units),
                bar.right() + 6, bar.bottom() + 2, "start"));
}

std::string draw_colour_bar(const Figure& figure, const Shading& shading, const Area& bar) {
  const Axis values{figure.of.units, shading.scale().black, shading.scale().white,
                    figure.of.tone == Tone::logarithmic};
  return fmt::format(R"(<g class="colour-bar"><image {0} preserveAspectRatio="none" href="{1}"/>)"
                     R"(<rect {0} fill="none" stroke="#555"/>{2}</g>)",
                     bar.attributes(), address_of(shading.colour_bar()),
                     draw_axis(values, bar, Side::right));
}

std::string draw_index_axes(const Figure& figure, const Area& area) {
  const auto axis_of = [&](std::size_t axis) {
    const Range range = figure.cut.box[axis];
    return Axis{.name = figure.of.axes[axis],
                .first = static_cast<double>(range.begin) - 0.5,
                .last = static_cast<double>(range.end) - 0.5,
                .whole = true};
  };
  Axis down = axis_of(figure.cut.rows);
  std::swap(down.first, down.last);
  return draw_axis(axis_of(figure.cut.columns), area, Side::bottom) +
         draw_axis(down, area, Side::left);
}

/// How many planes take a few seconds to read. Those that lie across the array's rows are scattered
/// over its file, which is slow unless that is small enough to stay in a cache.
Index planes_to_read(const Figure& figure) {
  const Shape& shape = figure.of.array->shape();
  const Cut& cut = figure.cut;
  const Index values = element_count(shape_of(cut.box));
  const bool is_scattered = figure.slider > cut.rows && element_count(shape) > Index{1} << 24;
  const Index pieces = figure.slider > cut.columns ? values : cut.box[cut.rows].size();
  return std::min((Index{1} << 27) / values,
                  is_scattered ? (Index{1} << 13) / pieces : most_planes);
}

std::string caption_of(const Figure& figure, Index planes) {
  const Cut& cut = figure.cut;
  const Shape& shape = figure.of.array->shape();
  Texts parts;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_shown = axis == cut.rows || axis == cut.columns || axis == cut.colours;
    if (shape[axis] > 1 && !is_shown && (axis != figure.slider || planes == 1))
      parts.push_back(place_on(figure.of, axis, cut.box[axis].begin));
  }
  if (element_count(cut.bins) > 1)
    parts.push_back(fmt::format("means of {} values", describe_shape(cut.bins)));
  if (figure.slider && planes > 1 && planes < shape[*figure.slider])
    parts.push_back(fmt::format("{} of {} planes", planes, shape[*figure.slider]));
  if (!figure.remark.empty()) parts.push_back(figure.remark);
  return fmt::format("<figcaption><b>{}</b> {}</figcaption>", escaped(figure.of.title),
                     escaped(fmt::format("{}", fmt::join(parts, "; "))));
}

/// The planes of a figure that are a whole number of strides from the one that it opens on.
class Layers {
 public:
  Layers(const Figure& figure, Index most)
      : figure_(figure), axis_(figure.slider.value_or(figure.cut.rows)) {
    const Index opening = figure.cut.box[axis_].begin;
    const Index length = figure.slider ? figure.of.array->shape()[axis_] : 1;
    const Index stride = ceil_div(length, std::max<Index>(most, 1));
    Cut cut = figure.cut;
    for (Index index = opening % stride; index < length; index += stride) {
      if (figure.slider) cut.box[axis_] = {index, index + 1};
      if (index == opening) shown_ = indices_.size();
      indices_.push_back(index);
      planes_.push_back(read_plane(*figure.of.array, cut, figure.of.tone));
    }
  }

  [[nodiscard]] std::string html() const {
    const Shading shading(planes_, figure_.cut.picture(), figure_.of.tone, shown_);
    const Area area = area_of(figure_);
    const Area bar{area.right() + 14, area.top, 12, std::max(area.height, 110.0)};
    std::string content;
    for (std::size_t i = 0; i < planes_.size(); ++i) {
      content += fmt::format(
          R"(<image class="plane{}" {} preserveAspectRatio="none" data-place="{}" href="{}"/>)",
          i == shown_ ? " shown" : "", area.attributes(), place(i),
          address_of(shading.image_of(planes_[i])));
    }
    content += draw_index_axes(figure_, area) + draw_scale_bar(figure_, area) +
               draw_colour_bar(figure_, shading, bar);
    const std::string slider =
        planes_.size() == 1
            ? ""
            : fmt::format(
                  R"(<label><input type="range" min="0" max="{}" value="{}" autocomplete="off">)"
                  "<output>{}</output></label>",
                  planes_.size() - 1, shown_, place(shown_));
    return fmt::format("<figure>{}{}{}</figure>\n", caption_of(figure_, std::ssize(planes_)),
                       drawing(bar.right() + 90, std::max(area.bottom() + 56, bar.bottom() + 10),
                               figure_.of.title, content),
                       slider);
  }

 private:
  [[nodiscard]] std::string place(std::size_t plane) const {
    return figure_.slider ? escaped(place_on(figure_.of, axis_, indices_[plane])) : "";
  }

  const Figure& figure_;
  std::size_t axis_;
  std::vector<Index> indices_;
  std::vector<std::vector<float>> planes_;
  std::size_t shown_ = 0;
};

}  // namespace

// The opening plane tells how well the others will compress.
std::string draw_figure(const Figure& figure, Index most_bytes) {
  std::string single = Layers(figure, 1).html();
  if (std::ssize(single) > most_bytes) return "";
  if (!figure.slider) return single;
  const Index room = most_bytes - bytes_beside_planes;
  Index count =
      std::min({most_planes, figure.of.array->shape()[*figure.slider], planes_to_read(figure),
                room / std::max<Index>(std::ssize(single) - 3000, 300) * 10 / 11});
  while (count > 1) {
    std::string html = Layers(figure, count).html();
    if (std::ssize(html) <= most_bytes) return html;
    count = count * most_bytes / std::ssize(html) * 10 / 11;
  }
  return single;
}

}  // namespace ff::jobs
