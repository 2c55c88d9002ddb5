#include "jobs/mri/results.hpp"

#include <set>

#include "src/core/arrays/rearranged.hpp"
#include "src/io/raw/cfl.hpp"
#include "src/mri/distances.hpp"
#include "src/mri/formats/nifti.hpp"

namespace ff::jobs {
namespace {

using mri::apart;
using mri::Labels;
using mri::Pose;
using mri::Scan;

template <class Key>
std::vector<Index> series_sorted_by(const Scan& scan, Key key) {
  std::vector<Index> order(scan.series.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return key(scan.series[a]) < key(scan.series[b]); });
  return order;
}

/// `order` rearranges the first axis, unless it is empty.
std::vector<FileWriter> cfl_writers(const Shape& dimensions, const std::vector<Index>& order) {
  return {
      {".hdr", [=](const Source&, const Path& path) { io::write_cfl_header(dimensions, path); }},
      {.extension = ".cfl", .write_part = [=](const Source& array, const io::RawFile& file) {
         io::write_cfl(order.empty() ? *array : *select_frames(array, order), file);
       }}};
}

/// Each label gets a dimension of its own where every combination occurs. Otherwise the series
/// follow each other along time.
std::vector<FileWriter> series_as_cfl(const Scan& scan, const Shape& image, Index coils) {
  Shape dimensions{image[2], image[1], image[0], coils, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  Shape spread = dimensions;
  for (const auto& [dimension, label] : {std::pair(5, &Labels::contrast),
                                         {10, &Labels::repetition},
                                         {11, &Labels::phase},
                                         {12, &Labels::set},
                                         {13, &Labels::slice}}) {
    std::set<Index> values;
    for (const mri::Series& series : scan.series) values.insert(series.labels.*label);
    spread[dimension] = std::ssize(values);
  }
  dimensions[10] = std::ssize(scan.series);
  if (section_count({spread.rbegin(), spread.rend()}, 4) != dimensions[10])
    return cfl_writers(dimensions, {});
  return cfl_writers(spread, series_sorted_by(scan, [](const mri::Series& series) {
                       const Labels& at = series.labels;
                       return std::tuple(at.slice, at.set, at.phase, at.repetition, at.contrast);
                     }));
}

/// The step between slices that lie in `order`, or nothing where they are no even, parallel stack.
std::optional<Pose::Vector> slice_step(const Scan& scan, const std::vector<Index>& order,
                                       Index slices) {
  const Pose& first = scan.series[order[0]].pose;
  const Pose& last = scan.series[order[slices - 1]].pose;
  Pose::Vector step{};
  for (std::size_t i = 0; i < 3; ++i)
    step.at(i) = (last.middle.at(i) - first.middle.at(i)) / static_cast<double>(slices - 1);
  for (Index n = 0; n < std::ssize(order); ++n) {
    const mri::Series& series = scan.series[order[n]];
    Pose::Vector expected = first.middle;
    for (std::size_t i = 0; i < 3; ++i)
      expected.at(i) += static_cast<double>(n % slices) * step.at(i);
    const bool in_place = series.labels.slice == scan.series[order[n % slices]].labels.slice;
    if (!in_place || (n < slices && apart(series.pose.middle, expected) > 0.05) ||
        apart(series.pose.axes[0], first.axes[0]) + apart(series.pose.axes[1], first.axes[1]) >
            1e-3) {
      return std::nullopt;
    }
  }
  return step;
}

/// Slices make up the third axis, in their order in space. All else follows along the fourth.
std::vector<FileWriter> series_as_nifti(const mri::ScanInput& input, Index coils) {
  const Scan scan = input.pictured();
  const Shape& image = input.geometry.kept;
  const Index slices = std::ssize(scan.slices());
  const Pose::Vector normal = scan.series[0].pose.axes[2];
  const std::vector<Index> order = series_sorted_by(scan, [&](const mri::Series& series) {
    const Labels& at = series.labels;
    const double height =
        std::inner_product(normal.begin(), normal.end(), series.pose.middle.begin(), 0.0);
    return std::tuple(at.contrast, at.phase, at.repetition, at.set, height, at.slice);
  });
  const Pose& pose = scan.series[order[0]].pose;
  std::array<Pose::Vector, 3> steps = pose.axes;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double length = input.geometry.voxel.at(2 - axis);
    for (double& part : steps.at(axis)) part *= length > 0 ? length : 1;
  }
  const Shape shape{std::ssize(order) / slices * coils, slices * image[0], image[1], image[2]};
  bool fits = std::max(shape[0], shape[1]) <= io::longest_nifti_axis;
  if (slices > 1) {
    const auto step =
        std::ssize(order) % slices == 0 ? slice_step(scan, order, slices) : std::nullopt;
    fits = fits && step && image[0] == 1 && coils == 1;
    if (step && apart(*step, {}) > 0) steps[2] = *step;
  }
  if (!fits) {
    throw InputError(
        fmt::format("the {} series in {} slice(s) of {} do not make one NIfTI volume.\nThat needs "
                    "single images of "
                    "evenly spaced, parallel slices. Export .cfl or .npy instead.",
                    order.size(), slices, scan.name));
  }
  io::Affine affine{};
  for (std::size_t row = 0; row < 3; ++row) {
    const double sign = scan.header && row < 2 ? -1 : 1;  // from left and back to right and front
    affine.at(row)[3] = sign * pose.middle.at(row);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Index middle = image[2 - axis] / 2;
      affine.at(row).at(axis) = sign * steps.at(axis).at(row);
      affine.at(row)[3] -= static_cast<double>(middle) * affine.at(row).at(axis);
    }
  }
  return {{.extension = ".nii", .write_part = [=](const Source& array, const io::RawFile& file) {
             io::write_nifti(*select_frames(array, order), shape, affine, file);
           }}};
}

std::shared_ptr<const MainArray> source_of(const mri::SetDatasets& datasets) {
  if (!datasets.sets) return nullptr;
  return std::make_shared<const MainArray>(MainArray{.dataset = datasets.sets->name,
                                                     .shape = datasets.sets->shape,
                                                     .value_bytes = sizeof(Complex),
                                                     .attributes = datasets.sets->attributes});
}

}  // namespace

MainArray series_array(const std::string& dataset, const mri::ScanInput& input,
                       std::optional<Index> coils) {
  Shape shape = input.geometry.kept;
  if (coils) shape.insert(shape.begin(), *coils);
  shape.insert(shape.begin(), std::ssize(input.scan.series) * input.terms());
  const Index count = coils.value_or(1);
  MainArray main{dataset, shape, sizeof(Complex)};
  main.formats[".cfl"] = [&input, count] {
    return series_as_cfl(input.pictured(), input.geometry.kept, count);
  };
  main.formats[".nii"] = [&input, count] { return series_as_nifti(input, count); };
  main.size_ratios = {{".nii", 0.5}};
  main.attributes = image_attributes(coils ? "series,coil,z,y,x" : "series,z,y,x", input.geometry);
  return main;
}

MainArray image_array(const mri::ScanInput& input, Index sets) {
  MainArray main = series_array("/image", input, std::nullopt);
  main.source = source_of(image_datasets(input, sets));
  return main;
}

MainArray maps_array(const mri::MapsPlan& plan) {
  const Shape shape = plan.shape();
  const Shape dimensions{shape[5], shape[4], shape[3], shape[2], shape[1], 1, 1,
                         1,        1,        1,        1,        1,        1, shape[0]};
  const mri::SetDatasets datasets = maps_datasets(plan);
  MainArray main = plain_array(datasets.main.name, datasets.main.shape, dimensions);
  main.attributes = datasets.main.attributes;
  main.source = source_of(datasets);
  if (!main.source) return main;
  main.formats[".cfl"] = [dimensions, all = main.source->dataset] {
    std::vector<FileWriter> writers = cfl_writers(dimensions, {});
    for (FileWriter& writer : writers) writer.dataset = all;
    return writers;
  };
  main.size_ratios[".cfl"] = static_cast<double>(shape[1]);
  return main;
}

MainArray plain_array(const std::string& dataset, const Shape& shape, const Shape& dimensions) {
  return {dataset, shape, sizeof(Complex), {{".cfl", [=] { return cfl_writers(dimensions, {}); }}}};
}

Shape bart_samples(Shape shape) {
  std::erase(shape, 1);
  const Index readout = shape.empty() ? 1 : shape.back();
  return {1, readout, element_count(shape) / readout};
}

void write_trajectory(io::ResultFile& file, const mri::Trajectory& trajectory, const Shape& image) {
  std::vector<double> values;
  values.reserve(3 * trajectory.size());
  for (const mri::KPoint& k : trajectory)
    values.insert(values.end(), {k.x, k.y, image[0] > 1 ? k.z : 0});
  file.write_table("/trajectory", {std::ssize(trajectory), 3}, values,
                   {{"axes", "sample,component"}, {"units", "cycles-per-pixel"}});
  file.write_table("/image_shape", {3}, {image.begin(), image.end()}, {{"axes", "axis"}});
}

}  // namespace ff::jobs
