#include "src/mri/datasets.hpp"

#include <fmt/ranges.h>

#include "src/core/arrays/dataset_reader.hpp"
#include "src/mri/images.hpp"

namespace ff::mri {
namespace {

void write_delays(DatasetWriter& file, const std::vector<Delays>& delays) {
  const Index count = std::ranges::max(delays, {}, &Delays::count).count();
  std::vector<double> values;
  for (const Delays& slice : delays)
    values.insert(values.end(), slice.numbers.begin(), slice.numbers.begin() + count);
  file.write_table("/delays", {std::ssize(delays), count}, values,
                   {{"axes", "slice,component"},
                    {"components",
                     count == Delays::in_plane ? "XX,YY,XY,BX,BY" : "XX,YY,XY,BX,BY,ZZ,XZ,YZ,BZ"}});
}

}  // namespace

SetDatasets image_datasets(const ScanInput& input, Index sets) {
  const ImageGeometry& geometry = input.geometry;
  Shape shape = geometry.kept;
  shape.insert(shape.begin(), std::ssize(input.scan.series) * input.terms());
  SetDatasets datasets{{"/image", shape, image_attributes("series,z,y,x", geometry)}};
  if (sets == 1) return datasets;
  shape.insert(shape.begin() + 1, sets);
  datasets.sets = {"/set_images", shape, image_attributes("series,set,z,y,x", geometry)};
  return datasets;
}

SetDatasets maps_datasets(const MapsPlan& plan) {
  const ImageGeometry& geometry = plan.input->geometry;
  const auto attributes = [&](const std::string& axes) {
    Attributes all = image_attributes(axes, geometry);
    all["image_shape"] = std::vector<double>(geometry.kept.begin(), geometry.kept.end());
    if (const std::optional<double> pad = plan.settings.scan.pad) all["pad"] = std::vector{*pad};
    return all;
  };
  const Shape shape = plan.shape();
  SetDatasets datasets{{"/maps",
                        {shape[0], shape[2], shape[3], shape[4], shape[5]},
                        attributes("slice,coil,z,y,x")}};
  if (shape[1] > 1) datasets.sets = {"/map_sets", shape, attributes("slice,set,coil,z,y,x")};
  return datasets;
}

void write_from_sets(DatasetWriter& file, const SetDatasets& datasets) {
  if (!datasets.sets) return;
  const SetDatasets::One& main = datasets.main;
  const SetDatasets::One& all = *datasets.sets;
  const bool maps = main.shape.size() == 5;
  const Index sets = maps ? 1 : all.shape[1];
  file.create<Complex>(main.name, main.shape, main.attributes);
  for_each_block(main.shape, std::min(transfer_values, element_count(main.shape) / main.shape[0]),
                 [&](const Box& box, Index) {
                   Box stored = box;
                   stored.insert(stored.begin() + 1, {0, sets});
                   const std::vector<Complex> values = file.read_part(all.name, stored);
                   file.write_part<Complex>(main.name, box,
                                            view_of(maps ? values : combine_sets(values, sets)));
                 });
}

void write_result(DatasetWriter& file, const Plan& plan, const SeriesHistory& histories) {
  write_from_sets(file, image_datasets(*plan.input, plan.sets()));
  write_series(file, plan.input->pictured());
  write_delays(file, plan.input->delays);
  if (!plan.settings.method.iterates()) return;
  write_history(file, histories.history);
  const Index terms = plan.input->terms();
  std::vector<double> owners = histories.owners;
  for (double& series : owners) series *= static_cast<double>(terms);
  file.write_table("/history/series", {std::ssize(owners)}, owners, {{"axes", "iteration"}});
  std::vector<double> lambdas;
  for (const double lambda : histories.lambdas) lambdas.insert(lambdas.end(), terms, lambda);
  file.write_table("/lambda", {std::ssize(lambdas)}, lambdas, {{"axes", "series"}});
  if (!plan.movies.empty())
    file.write_table("/ridge", {std::ssize(lambdas)}, histories.ridges, {{"axes", "series"}});
}

void write_result(DatasetWriter& file, const MapsPlan& plan) {
  write_from_sets(file, maps_datasets(plan));
  write_delays(file, plan.input->delays);
}

void use_maps(const Source& maps, ScanSettings& settings) {
  settings.maps = maps;
  if (!maps) return;
  const std::vector<double> shape = list_attribute(*maps, "image_shape");
  if (shape.empty()) return;
  if (settings.shape.empty()) settings.shape = sides_in(shape);
  if (!settings.pad) settings.pad = number_attribute(*maps, "pad");
  const DatasetReader& file = *maps->info().holder;
  if (!settings.delays.empty() || file.shape_of("/delays").value_or(Shape()).size() != 2) return;
  const Source delays = file.array("/delays");
  if (element_count(delays->shape()) > transfer_values) return;
  const std::vector<double> values = read_values<double>(*delays, whole_box(delays->shape()));
  for (const Range row : split_range({0, std::ssize(values)}, delays->shape()[1]))
    settings.delays.push_back(
        fmt::to_string(fmt::join(values.begin() + row.begin, values.begin() + row.end, ",")));
  if (std::ranges::count(values, 0.0) == std::ssize(values)) settings.delays = {"off"};
}

Attributes image_attributes(const std::string& axes, const ImageGeometry& geometry) {
  if (geometry.voxel[2] == 0) return {{"axes", axes}};
  return {{"axes", axes},
          {"voxel_size", std::vector<double>(geometry.voxel.begin(), geometry.voxel.end())},
          {"voxel_units", "mm"}};
}

void write_series(DatasetWriter& file, const Scan& scan) {
  std::vector<double> values;
  for (const Series& series : scan.series) {
    const Labels& at = series.labels;
    for (const Index label : {at.slice, at.contrast, at.phase, at.repetition, at.set}) {
      values.push_back(static_cast<double>(label));
    }
  }
  file.write_table("/series", {std::ssize(scan.series), 5}, values,
                   {{"axes", "series,label"}, {"labels", "slice,contrast,phase,repetition,set"}});
}

}  // namespace ff::mri
