#include "jobs/report/charts.hpp"

#include <cmath>
#include <numbers>
#include <set>

#include "jobs/report/markup.hpp"
#include "src/core/arrays/rearranged.hpp"
#include "src/io/image/grey_scale.hpp"
#include "src/io/tiff/tiff_writer.hpp"

namespace ff::jobs {
namespace {

constexpr std::array line_colours{"#1f6fb2", "#d9730d", "#2e8b57", "#b03060",
                                  "#6a51a3", "#8c6d31", "#17a2b8", "#555555"};
constexpr Index most_points = 2000;

struct Curve {
  const char* dataset;
  const char* title;
  const char* along;  ///< the axis that runs to the right; any other counts the lines
  const char* values;
  bool logarithmic = false;
  std::optional<double> threshold{};
  const char* remark = "";
  Index longest = Index{1} << 18;  ///< further values are not read
};

constexpr std::array<Curve, 15> curves{{
    {"/history/residual", "Residual", "iteration", "norm", true},
    {"/history/step", "Alignment", "iteration", "step, in pixels", true},
    {"/shifts", "Shifts of the views", "view", "pixels"},
    {"/lambda", "Lambda", "series", "the penalty's weight"},
    {"/history/mutual_info",
     "Mutual information",
     "iteration",
     "nats",
     false,
     {},
     "it rises as the orientations grow sharp"},
    {"/history/rms_change", "Change of the model", "iteration", "rms", true},
    {"/history/likelihood", "Likelihood", "iteration", "mean log-likelihood"},
    {"/history/beta", "Annealing", "iteration", "beta", true},
    {"/prtf", "PRTF", "shell", "phase retrieval transfer function", false, 1 / std::numbers::e,
     "the resolution is where it falls under 1/e"},
    {"/correlation", "Shell correlation", "shell", "correlation; for densities, the FSC", false,
     0.5, "the resolution is where it falls under 0.5"},
    {"/scale", "Scales of the frames", "frame", "relative fluence"},
    {"/response", "Modulator's response", "value", "phase in radians, or transmission"},
    {"/curves", "Tissues in time", "readout", "relative signal"},
    {"/samples", "Samples", "sample", "magnitude", true, {}, "", most_points},
    {"/weights", "Density weights", "sample", "weight", false, {}, "", most_points},
}};

struct Line {
  std::string name;
  std::vector<float> values;
};

/// It holds every finite value, with a margin.
Axis axis_around(const Curve& curve, const std::vector<Line>& lines) {
  double low = curve.threshold ? 0 : HUGE_VAL;
  double high = curve.threshold ? 1 : -HUGE_VAL;
  for (const Line& line : lines) {
    for (const double value : line.values) {
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  if (low > high) return {curve.values, 0, 1};
  const double margin = high > low ? (high - low) / 25 : std::max(std::abs(high), 1.0) / 10;
  return {curve.values, low - margin, high + margin, curve.logarithmic};
}

/// Of many points, each run of them shows its least and its greatest. A value that is not finite
/// breaks the line.
std::string path_of(const std::vector<float>& values, const Axis& up, const Area& area) {
  const Index count = std::ssize(values);
  std::string path;
  bool joined = false;
  for (const Range run :
       split_range({0, count}, count <= most_points ? 1 : ceil_div(2 * count, most_points))) {
    const auto [least, most] =
        std::minmax_element(&values[run.begin], &values[run.begin] + run.size());
    for (const float* const point : std::set{least, most}) {
      const bool is_finite = std::isfinite(*point);
      if (is_finite) {
        const double across =
            (static_cast<double>(point - values.data()) + 0.5) / static_cast<double>(count);
        path +=
            fmt::format("{}{:.1f} {:.1f}{}", joined ? 'L' : 'M', area.left + across * area.width,
                        area.bottom() - up.place_of(*point) * area.height, joined ? "" : "h0");
      }
      joined = is_finite;
    }
  }
  return path;
}

std::string draw_chart(const Curve& curve, const std::vector<Line>& lines, double first_index,
                       const std::string& remark) {
  const Area area{86, 22, 420, 220};
  const Axis up = axis_around(curve, lines);
  const auto count = static_cast<double>(lines[0].values.size());
  std::string content =
      fmt::format(R"(<rect {} fill="none" stroke="#555"/>)", area.attributes()) +
      draw_axis({curve.along, first_index - 0.5, first_index + count - 0.5, false, true}, area,
                Side::bottom) +
      draw_axis(up, area, Side::left);
  if (curve.threshold) {
    content +=
        fmt::format(R"(<path d="M{} {:.1f}h{}" stroke="#888" stroke-dasharray="4"/>)", area.left,
                    area.bottom() - up.place_of(*curve.threshold) * area.height, area.width);
  }
  for (std::size_t i = 0; i < lines.size(); ++i) {
    content += fmt::format(
        R"(<path class="curve" d="{}" fill="none" stroke="{}" stroke-width="{}" stroke-linecap="round" stroke-linejoin="round"/>)",
        path_of(lines[i].values, up, area), line_colours.at(i), count > 200 ? 1 : 2);
    if (lines.size() == 1) continue;
    content += draw_text(lines[i].name,
                         area.left + area.width / std::max(static_cast<double>(lines.size()), 6.0) *
                                         static_cast<double>(i),
                         14, "start", fmt::format(R"(fill="{}")", line_colours.at(i)));
  }
  return fmt::format("<figure><figcaption><b>{}</b> {}</figcaption>{}</figure>\n",
                     escaped(curve.title), escaped(remark),
                     drawing(area.right() + 16, area.bottom() + 44, curve.title, content));
}

/// Whether a list's values differ.
bool varies(const io::Hdf5File& result, const std::string& dataset) {
  if (result.size_of(dataset) == 0) return false;
  const auto [least, most] = io::range_of(*result.array(dataset));
  return least < most;
}

std::string chart_of(const Curve& curve, const io::Hdf5File& result) {
  if (result.size_of(curve.dataset) == 0) return "";
  Texts axes = split(result.attribute(curve.dataset, "axes").value_or(""), ",");
  Source array = result.array(curve.dataset);
  if (axes.empty() || axes.size() > 2 || axes.size() != array->shape().size()) return "";
  if (axes.back() != curve.along) {
    array = reverse_axes(array);
    std::ranges::reverse(axes);
  }
  const Index length = array->shape().back();
  const Index shown = std::min(length, curve.longest);
  if (axes.back() == "series" && !varies(result, curve.dataset)) return "";
  const Index count = std::min(section_count(array->shape(), 1), std::ssize(line_colours));
  std::vector<Line> lines;
  for (Index i = 0; i < count; ++i) {
    const Source row = section_of(array, 1, i);
    const bool are_shifts = axes[0] == "row_and_column";
    lines.push_back({are_shifts ? (i == 0 ? "rows" : "columns") : fmt::format("{} {}", axes[0], i),
                     row->info().complex ? read_magnitudes(*row, {{0, shown}})
                                         : read_values<float>(*row, {{0, shown}})});
    if (curve.logarithmic) io::take_logarithms(lines.back().values);
  }
  std::string remark =
      shown < length ? fmt::format("the first {} of {}", shown, length) : curve.remark;
  if (axes.back() == "iteration" && varies(result, "/history/series"))
    remark = "one series after another";
  if (axes.back() == "shell" && result.size_of("/resolution") == 1) {
    const Source resolution = result.array("/resolution");
    remark += fmt::format(": {:.4g} angstrom",
                          read_values<double>(*resolution, whole_box(resolution->shape()))[0]);
  }
  double first_index = axes.back() == "iteration" ? 1 : 0;
  if (axes.back() == "shell" && result.shape_of("/shells") == Shape{length})
    first_index = read_values<double>(*result.array("/shells"), {{0, 1}})[0];
  return draw_chart(curve, lines, first_index, remark);
}

}  // namespace

std::string draw_charts(const io::Hdf5File& result) {
  std::string html;
  for (const Curve& curve : curves) html += chart_of(curve, result);
  return html;
}

std::string draw_times(const TimeSpent& spent) {
  constexpr double row_height = 24;
  const double longest = std::max(std::ranges::max(spent.seconds), 1e-9);
  std::string content;
  for (std::size_t i = 0; i < activity_names.size(); ++i) {
    const double seconds = std::max(spent.seconds.at(i), 0.0);
    const Area bar{110, row_height * static_cast<double>(i) + 4, 320 * seconds / longest, 16};
    content += draw_text(activity_names.at(i), bar.left - 8, bar.bottom() - 4, "end") +
               fmt::format(R"(<rect {} fill="{}"/>)", bar.attributes(), line_colours[0]) +
               draw_text(describe_seconds(seconds), bar.right() + 8, bar.bottom() - 4, "start");
  }
  return drawing(520, row_height * activity_names.size(), "Where the time went", content);
}

}  // namespace ff::jobs
