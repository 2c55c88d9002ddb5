#include "src/tomo/prepare/levels.hpp"

#include "src/core/quantile.hpp"

namespace ff::tomo {
namespace {

constexpr Index few_views = 16;

/// The finite values of those rows and columns, in some views.
std::vector<std::vector<float>> sample_boxes(const Scan& scan,
                                             const std::vector<std::pair<Range, Range>>& boxes,
                                             Index wanted_views = few_views) {
  const Index views = scan.projections->shape()[0];
  const Index samples = std::min(views, wanted_views);
  Reads reads;
  for (Index sample = 0; sample < samples; ++sample) {
    for (const auto& [rows, columns] : boxes)
      reads.push_back(
          {scan.projections, {Range{0, 1}.shifted(sample * views / samples), rows, columns}});
  }
  const ReadPlan plan(reads);
  std::vector<std::vector<float>> values(boxes.size());
  for (std::size_t i = 0; i < reads.size(); ++i) {
    std::ranges::copy_if(read_values<float>(*scan.projections, reads[i].box),
                         std::back_inserter(values[i % boxes.size()]),
                         [](float value) { return std::isfinite(value); });
  }
  return values;
}

/// The medians of a twentieth of the columns on either side, `inset` from the edges, the darker
/// first.
std::pair<double, double> edge_levels(const Scan& scan, Index inset = 0, Index views = few_views) {
  const Shape& shape = scan.projections->shape();
  const Range left{inset, inset + ceil_div(shape[2], 20)};
  const auto strips = sample_boxes(
      scan, {{{0, shape[1]}, left}, {{0, shape[1]}, {shape[2] - left.end, shape[2] - left.begin}}},
      views);
  return std::minmax({quantile(strips[0], 0.5), quantile(strips[1], 0.5)});
}

/// The same a little further inside, which a slit does not shade.
std::pair<double, double> inner_levels(const Scan& scan) {
  return edge_levels(scan, scan.projections->shape()[2] / 10);
}

/// Up to 8 whole rows of some views.
std::vector<float> sample_lines(const Scan& scan) {
  const Shape& shape = scan.projections->shape();
  const Index rows = std::min<Index>(shape[1], 8);
  std::vector<std::pair<Range, Range>> lines;
  lines.reserve(rows);
  for (Index row = 0; row < rows; ++row)
    lines.emplace_back(Range{0, 1}.shifted((2 * row + 1) * shape[1] / (2 * rows)),
                       Range{0, shape[2]});
  std::vector<float> values;
  for (const std::vector<float>& line : sample_boxes(scan, lines))
    values.insert(values.end(), line.begin(), line.end());
  return values;
}

}  // namespace

Quantity usual_quantity(const Scan& scan) {
  return scan.flats || scan.darks || scan.projections->info().integer ? Quantity::counts
                                                                      : Quantity::attenuation;
}

double estimate_air_level(const Scan& scan, bool looks_inside) {
  double level = edge_levels(scan).second;
  if (const double inner = looks_inside ? inner_levels(scan).second : 0; inner > 2 * level)
    level = inner;
  if (level > 0) return level;
  throw InputError(
      fmt::format("{} has no flats, and no counts at the detector's edges.\nGive "
                  "--flats or --air-level; for line integrals, --input attenuation.",
                  scan.projections->name()));
}

double estimate_ground_level(const Scan& scan) {
  constexpr Index enough_rows = 1024;  // it is subtracted from every pixel, so its noise adds up
  return edge_levels(scan, 0, std::max(few_views, enough_rows / scan.projections->shape()[1]))
      .first;
}

bool is_bright_on_dark(const Scan& scan) {
  const Shape& shape = scan.projections->shape();
  if (shape[2] < 8) return false;
  const std::vector<float> values = sample_lines(scan);
  const double ground = edge_levels(scan).second;
  const double above = quantile(values, 0.99) - ground;
  // A beam that fades towards the edges also leaves them darker than the middle, but not by half.
  const bool stands_out =
      ground - quantile(values, 0.01) < 0.2 * above && above > 0.5 * ground && above > 0;
  // Between slits, the open beam is as bright as anything.
  return stands_out && inner_levels(scan).second < ground + 0.8 * above;
}

// Line integrals are as bright at both edges only within a tube that is wider than the detector.
// They then rise all the way to the edges, and an open beam does not.
double open_beam_at_edges(const Scan& scan) {
  const Index columns = scan.projections->shape()[2];
  if (columns < 16 || !has_bright_edges(scan)) return 0;
  const auto [dim, bright] = edge_levels(scan);
  const std::vector<float> values = sample_lines(scan);
  const bool is_brightest = dim > 0.9 * bright && quantile(values, 0.95) < 1.15 * bright;
  const bool has_shadow =
      quantile(values, 0.01) > -0.02 * bright && quantile(values, 0.1) < 0.9 * dim;
  const auto strips = sample_boxes(
      scan, {{{0, scan.projections->shape()[1]}, {0, ceil_div(columns, 60)}},
             {{0, scan.projections->shape()[1]}, {columns - ceil_div(columns, 60), columns}}});
  const bool is_level = std::min(quantile(strips[0], 0.5), quantile(strips[1], 0.5)) < 1.003 * dim;
  return is_brightest && has_shadow && is_level ? bright : 0;
}

bool has_bright_edges(const Scan& scan) {
  const Shape& shape = scan.projections->shape();
  const std::vector<double> row = read_values<double>(
      *scan.projections,
      {Range{0, 1}.shifted(shape[0] / 2), Range{0, 1}.shifted(shape[1] / 2), {0, shape[2]}});
  const auto mean = [](const auto& first, Index count) {
    return std::accumulate(first, first + count, 0.0) / static_cast<double>(count);
  };
  const Index width = ceil_div(shape[2], 20);
  const double edges = std::min(mean(row.begin(), width), mean(row.rbegin(), width));
  return edges > 0.5 && edges > mean(row.begin(), shape[2]);
}

}  // namespace ff::tomo
