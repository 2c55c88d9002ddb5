#include "jobs/report/pictures.hpp"

#include "jobs/tomo/stack_export.hpp"
#include "src/core/arrays/dataset_reader.hpp"
#include "src/core/length.hpp"

namespace ff::jobs {
namespace {

constexpr Index most_pixels_a_side = 640;
constexpr Index detail_side = 420;
constexpr const char* given_unit = "in the unit of --pixel";

/// In the order of the page.
constexpr std::array<std::array<const char*, 2>, 20> titles{{
    {"/volume", "Volume"},
    {"/trials", "Trial centres"},
    {"/projections", "Projections"},
    {"/exchange/data", "Raw frames"},
    {"/image", "Image"},
    {"/coil_images", "Coil images"},
    {"/grid", "Oversampled grid"},
    {"/intens", "Intensity"},
    {"/density", "Density"},
    {"/aligned", "Aligned volume"},
    {"/powder", "Sum of all frames"},
    {"/intensity", "Focal stack"},
    {"/encoded", "Modulator's levels"},
    {"/field", "Field"},
    {"/disparity", "Disparity"},
    {"/truth", "Truth"},
    {"/true_density", "True density"},
    {"/views", "Views"},
    {"/maps", "Coil maps"},
    {"/tissues", "Tissues"},
}};

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

/// A hologram's own pixels are as fine as its fringes, so they are never binned.
bool has_fringes(const Pictured& of) {
  return is_one_of(of.array->info().dataset, {"/encoded", "/field"});
}

Tone tone_of(const ArraySource& array, const Texts& axes) {
  if (axes.back() == "colour") return Tone::codes;
  if (axes.front() == "plane") return Tone::light;
  const bool is_diffraction = is_one_of(array.info().dataset, {"/intens", "/powder"}) ||
                              !list_attribute(array, "center").empty();
  return is_diffraction ? Tone::logarithmic : Tone::linear;
}

/// The steps along the last axes in space, or one for all, and their unit.
std::pair<std::vector<double>, std::string> steps_of(const Pictured& of,
                                                     const io::Hdf5File& result) {
  if (has_fringes(of) && result.size_of("/pitch") == 2)
    return {read_values<double>(*result.array("/pitch"), {{0, 2}}), "m"};
  if (is_one_of(of.array->info().dataset, {"/projections", "/exchange/data"}) &&
      result.has("/vectors")) {
    const std::vector<double> sides =
        read_values<double>(*result.array("/vectors"), {{0, 1}, {6, 12}});
    const double width = std::hypot(sides[0], sides[1], sides[2]);
    return {{std::hypot(sides[3], sides[4], sides[5]), width},
            std::abs(width - 1) < 1e-6 ? "pixels" : given_unit};
  }
  const std::vector<double> sizes = list_attribute(*of.array, "voxel_size");
  if (const std::string units = text_attribute(*of.array, "voxel_units"); !units.empty())
    return {sizes, units};
  if (const io::VoxelScale scale = voxel_scale_of(*of.array); !scale.sides.empty())
    return {scale.sides, scale.in_metres ? "m" : given_unit};
  if (sizes.size() == 3) return {sizes, "detector pixels"};
  return {{1}, "pixels"};
}

void find_steps(Pictured& of, const io::Hdf5File& result) {
  auto [steps, units] = steps_of(of, result);
  if (steps.size() == 3 && steps[0] == 0)
    steps.erase(steps.begin());  // a slice of unknown thickness
  if (steps.empty() ||
      !std::ranges::all_of(steps, [](double step) { return step > 0 && std::isfinite(step); }))
    std::tie(steps, units) = std::pair(std::vector{1.0}, "pixels");
  of.step_units = units;
  of.steps.resize(of.axes.size());
  for (std::size_t axis = of.axes.size(); axis-- > 0;) {
    if (!is_one_of(of.axes[axis], {"z", "y", "x", "row", "column"})) continue;
    of.steps[axis] = steps.back();
    if (steps.size() > 1) steps.pop_back();
  }
}

void find_meanings(Pictured& of, const io::Hdf5File& result) {
  constexpr std::array<std::array<const char*, 3>, 6> lists{
      {{"trial", "/centers", "centre {:g}"},
       {"view", "/angles", "{:g} degrees"},
       {"theta", "/angles", "{:g} degrees"},
       {"plane", "/disparities", "disparity {:g}"},
       {"plane", "/depths", ""},
       {"channel", "/wavelengths", ""}}};
  for (const auto& [name, dataset, form] : lists) {
    const auto axis = static_cast<std::size_t>(std::ranges::find(of.axes, name) - of.axes.begin());
    if (axis == of.axes.size() || result.shape_of(dataset) != Shape{of.array->shape()[axis]})
      continue;
    Texts texts;
    for (const double value :
         read_values<double>(*result.array(dataset), {{0, of.array->shape()[axis]}}))
      texts.push_back(*form == 0 ? length_text(value) : fmt::format(fmt::runtime(form), value));
    of.meanings[axis] = texts;
  }
}

/// Through the middle in space, and else at the first index, with bins that keep it small.
Cut cut_of(const Pictured& of, std::size_t rows, std::size_t columns,
           std::optional<std::size_t> colours) {
  const Shape& shape = of.array->shape();
  Cut cut{whole_box(shape), rows, columns, colours};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool from_middle =
        of.steps[axis] > 0 || is_one_of(of.axes[axis], {"trial", "plane", "v", "u"});
    if (axis != rows && axis != columns && axis != colours)
      cut.box[axis] = Range{0, 1}.shifted(from_middle ? shape[axis] / 2 : 0);
  }
  // Phasing needs a box that is at least twice as wide as the particle.
  if (of.axes[0] == "mode" && of.tone == Tone::linear) {
    for (const std::size_t axis : {rows, columns})
      cut.box[axis] = {shape[axis] / 4, shape[axis] - shape[axis] / 4};
  }
  cut.bins = {ceil_div(cut.box[rows].size(), most_pixels_a_side),
              ceil_div(cut.box[columns].size(), most_pixels_a_side)};
  return cut;
}

Figure detail_of(Figure figure) {
  for (const std::size_t axis : {figure.cut.rows, figure.cut.columns}) {
    const Index length = figure.cut.box[axis].size();
    const Index side = std::min(length, detail_side);
    figure.cut.box[axis] = Range{0, side}.shifted(figure.cut.box[axis].begin + (length - side) / 2);
    if (side < length) figure.remark = "the middle, at full resolution";
  }
  figure.cut.bins = {1, 1};
  return figure;
}

/// Planes of the last two axes, with a slider along each other one; and planes across those two.
std::vector<Figure> figures_of(const Pictured& of, bool is_main) {
  const Shape& shape = of.array->shape();
  std::optional<std::size_t> colours;
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_colour =
        of.axes[axis] == "colour" || (of.tone == Tone::light && of.axes[axis] == "channel");
    if (is_colour && shape[axis] == 3) {
      colours = axis;
    } else if (shape[axis] > 1) {
      axes.push_back(axis);
    }
  }
  if (axes.size() < 2) return {};
  const std::size_t rows = axes.end()[-2];
  const std::size_t columns = axes.back();
  axes.resize(axes.size() - 2);
  Figure plain{of, cut_of(of, rows, columns, colours)};
  if (has_fringes(of)) plain = detail_of(plain);
  const bool is_binned = element_count(plain.cut.bins) > 1;

  std::vector<Figure> figures(std::max<std::size_t>(axes.size(), 1), plain);
  for (std::size_t i = 0; i < axes.size(); ++i)
    figures[i].slider = axes.rbegin()[std::ptrdiff_t(i)];
  if (of.array->info().complex && (is_main || has_fringes(of))) {
    Figure phase = is_binned ? detail_of(plain) : plain;
    phase.of.title += ", phase";
    phase.of.tone = Tone::phase;
    phase.of.units = "radians";
    if (number_attribute(*of.array, "phase_only") == 1) figures.clear();
    figures.push_back(phase);
  }
  if (!is_main) return figures;
  if (is_binned) figures.push_back(detail_of(plain));
  const std::size_t depth = axes.empty() ? rows : axes.back();
  const bool is_scan = is_one_of(of.axes[depth], {"view", "theta"});
  if (depth == rows || shape[depth] < 4 || (of.steps[depth] == 0 && !is_scan)) return figures;
  figures.push_back({of, cut_of(of, depth, columns, colours), rows, is_scan ? "sinograms" : ""});
  // A plane across the last axis has a value in every row of the array.
  if (!is_scan && shape[depth] * shape[rows] <= Index{1} << 16)
    figures.push_back({of, cut_of(of, depth, rows, colours), columns});
  return figures;
}

}  // namespace

std::vector<Pictured> pictured_arrays(const io::Hdf5File& result) {
  const auto datasets = io::datasets_of(result.path());
  std::vector<Pictured> arrays;
  for (const auto& [dataset, title] : titles) {
    const Texts axes =
        split(result.size_of(dataset) > 0 ? datasets->text(dataset, "axes") : "", ",:");
    if (axes.empty()) continue;
    const Source array = datasets->array(dataset);
    if (axes.size() != array->shape().size()) continue;
    Pictured of{array, title, axes, tone_of(*array, axes), text_attribute(*array, "units")};
    if (array->info().complex) of.units = "magnitude";
    if (of.tone == Tone::light) of.units = "linear light";
    find_steps(of, result);
    find_meanings(of, result);
    arrays.push_back(of);
  }
  return arrays;
}

// Figures of one plane are drawn first, and each of the others then takes over half of what is
// left.
std::string draw_pictures(const std::vector<Pictured>& arrays, Index most_bytes) {
  std::vector<Figure> figures;
  for (const Pictured& of : arrays)
    std::ranges::copy(figures_of(of, &of == arrays.data()), std::back_inserter(figures));
  Texts drawn(figures.size());
  for (const bool slides : {false, true}) {
    for (std::size_t i = 0; i < figures.size(); ++i) {
      if (figures[i].slider.has_value() != slides) continue;
      drawn[i] = draw_figure(figures[i], most_bytes * 6 / 10);
      most_bytes -= std::ssize(drawn[i]);
    }
  }
  return std::accumulate(drawn.begin(), drawn.end(), std::string());
}

}  // namespace ff::jobs
