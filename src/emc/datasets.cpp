#include "src/emc/datasets.hpp"

#include <numeric>

namespace ff::emc {
namespace {

void write_shells(DatasetWriter& file, Range shells) {
  std::vector<double> numbers(shells.size());
  std::iota(numbers.begin(), numbers.end(), shells.begin);
  file.write_table("/shells", {shells.size()}, numbers, {{"axes", "shell"}});
}

}  // namespace

void write_frame_results(DatasetWriter& file, const FrameResults& results, const Summary& last,
                         const Input& input) {
  const Shape frames{input.frames.total};
  const Attributes axis{{"axes", "frame"}};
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
  for (const auto& [quaternion, weight] : results.sampling->rotations) {
    table.insert(table.end(), quaternion.begin(), quaternion.end());
    table.push_back(weight);
  }
  file.write_table("/quaternions", {std::ssize(results.sampling->rotations), 5}, table,
                   {{"axes", "rotation,component"}});
}

void write_result(DatasetWriter& file, const Plan& plan, const Result& result) {
  const Input& input = *plan.input;
  file.write_whole<float>("/inter_weight", plan.shape(), view_of(result.weights),
                          volume_attributes(input.grid, input.voxel_size));
  write_frame_results(file, result.frames, result.summaries.back(), input);
  write_history(file, result.history, "rms_change");
  for (const auto& [name, member] : Summary::recorded) {
    file.write_table(std::string("/history/") + name, {std::ssize(result.summaries)},
                     column_of(result.summaries, member), {{"axes", "iteration"}});
  }
}

void write_result(DatasetWriter& file, const PhasePlan& plan, const Phased& result) {
  const Index modes = std::ssize(plan.modes);
  file.write_whole<std::uint8_t>("/support", plan.shape(), view_of(result.supports),
                                 density_attributes(plan.voxel_size(), plan.shells));
  file.write_table("/modes", {modes}, {plan.modes.begin(), plan.modes.end()}, {{"axes", "mode"}});
  write_shells(file, plan.shells);
  file.write_table("/prtf", {modes, plan.shells.size()}, result.prtf, {{"axes", "mode,shell"}});
  file.write_table("/errors", {modes, plan.settings.starts}, result.errors,
                   {{"axes", "mode,start"}});
  file.write_table("/support_voxels", {modes, plan.settings.starts}, result.support_voxels,
                   {{"axes", "mode,start"}});
  file.write_table("/resolution_shell", {modes}, result.resolution_shells, {{"axes", "mode"}});
  // With no known voxel size, a length counts the density's voxels.
  const double voxel = plan.voxel_size() > 0 ? plan.voxel_size() : 1;
  std::vector<double> lengths = result.resolution_shells;
  for (double& length : lengths) length = voxel * plan.grid.side / length;
  file.write_table("/resolution", {modes}, lengths,
                   {{"axes", "mode"}, {"units", plan.voxel_size() > 0 ? "angstrom" : "voxel"}});
}

void write_result(DatasetWriter& file, const ComparePlan& plan, const Comparison& result) {
  const Alignment& best = result.alignment;
  write_shells(file, plan.shells);
  file.write_table("/correlation", {plan.shells.size()}, best.correlations, {{"axes", "shell"}});
  file.write_table("/rotation", {4}, {best.rotation.begin(), best.rotation.end()},
                   {{"axes", "component"}});
  file.write_table("/resolution_shell", {}, {result.resolution_shell}, {});
  if (const std::optional<double> voxel = plan.settings.voxel_size)
    file.write_table("/resolution", {}, {1 / (result.resolution_shell * *voxel)},
                     {{"units", "angstrom"}});
  file.write_whole<float>("/aligned", plan.shape(), view_of(result.aligned), plan.attributes());
}

}  // namespace ff::emc
