#include "jobs/emc/results.hpp"

#include "jobs/output/history.hpp"
#include "src/core/arrays/rearranged.hpp"
#include "src/core/length.hpp"
#include "src/emc/formats/model_files.hpp"
#include "src/io/image/preview.hpp"
#include "src/io/raw/mrc.hpp"

namespace ff::jobs {

void write_viewer_model(io::ResultFile& file, const emc::Emc& emc, const emc::Input& input) {
  io::Attributes attributes = emc::volume_attributes(input.grid, input.voxel_size);
  Shape shape = emc.model().shape();
  if (input.grid.depth == 1) {
    shape.pop_back();
    std::get<std::string>(attributes["axes"]) = "mode,x,y";
  }
  const auto write = [&](const char* name, const std::vector<float>& values) {
    file.write_table(name, shape, {values.begin(), values.end()}, attributes);
  };
  write("/intens", download(emc.model()));
  write("/inter_weight", emc.weights());
}

void write_frame_results(io::ResultFile& file, const emc::FrameResults& results,
                         const emc::Summary& last, const emc::Input& input) {
  const Shape frames{input.frames.total};
  const io::Attributes axis{{"axes", "frame"}};
  file.write_whole<std::int32_t>("/orientations", frames, view_of(results.orientations), axis);
  file.write_table("/scale", frames, results.scales,
                   {{"axes", "frame"}, {"factor", std::vector{results.scale_factor}}});
  file.write_table("/likelihood", frames, results.likelihoods, axis);
  file.write_table("/mutual_info", frames, results.information,
                   {{"axes", "frame"}, {"units", "nat"}});
  file.write_table("/best_probability", frames, results.best_probabilities, axis);
  file.write_table("/occupancies", {frames[0], input.sampling.modes()}, results.occupancies,
                   {{"axes", "frame,mode"}});
  file.write_table("/sum_p_log_p", {}, {last.sum_p_log_p}, {});
  std::vector<double> table;
  for (const auto& [quaternion, weight] : input.sampling.rotations) {
    table.insert(table.end(), quaternion.begin(), quaternion.end());
    table.push_back(weight);
  }
  file.write_table("/quaternions", {std::ssize(input.sampling.rotations), 5}, table,
                   {{"axes", "rotation,component"}});
}

void write_emc_result(io::ResultFile& file, const emc::Plan& plan, const emc::Result& result) {
  const emc::Input& input = *plan.input;
  file.write_whole<float>("/inter_weight", plan.shape(), view_of(result.weights),
                          emc::volume_attributes(input.grid, input.voxel_size));
  write_frame_results(file, result.frames, result.summaries.back(), input);
  write_history(file, result.history, "rms_change");
  for (const auto& [name, member] : emc::Summary::recorded) {
    file.write_table(std::string("/history/") + name, {std::ssize(result.summaries)},
                     column_of(result.summaries, member), {{"axes", "iteration"}});
  }
}

MainArray density_array(const std::string& dataset, const Shape& shape, double voxel_size,
                        Range shells) {
  MainArray main{.dataset = dataset,
                 .shape = shape,
                 .preview = io::write_density_preview,
                 .attributes = emc::density_attributes(voxel_size, shells)};
  main.size_ratios[".mrc"] = 1 / static_cast<double>(shape[0]);
  main.formats[".mrc"] = [=] {
    std::vector<FileWriter> writers(shape[0]);
    for (Index mode = 0; mode < shape[0]; ++mode) {
      writers[mode] = {.extension = ".mrc",
                       .write =
                           [=](const Source& array, const Path& path) {
                             io::write_mrc(
                                 *reverse_axes(section_of(array, 3, mode)), path,
                                 std::vector(voxel_size > 0 ? 3 : 0, voxel_size * angstrom));
                           },
                       .suffix = shape[0] > 1 ? fmt::format("_{}", mode) : ""};
    }
    return writers;
  };
  return main;
}

void write_shells(io::ResultFile& file, Range shells) {
  std::vector<double> numbers(shells.size());
  std::iota(numbers.begin(), numbers.end(), shells.begin);
  file.write_table("/shells", {shells.size()}, numbers, {{"axes", "shell"}});
}

}  // namespace ff::jobs
