#include "api/c/commands.hpp"

#include <fmt/format.h>

#include "src/mri/scan_weights.hpp"

namespace ff::api {
namespace {

View<float> add_dataset(fourfold_table& result, const std::string& name, const Shape& shape) {
  std::vector<float>& values = result.owned.emplace_back(element_count(shape));
  result.arrays[name] = {values.data(), NumberType(), shape};
  result.type_names[name] = NumberType().name();
  return {values.data(), shape, Device::cpu};
}

void mri_weights(const Run& run, Keywords& keywords, fourfold_table& result) {
  const Source trajectory = keywords.source("traj");
  mri::ScanSettings settings;
  Options options;
  settings.declare(options);
  keywords.apply(options);
  if (!trajectory) throw InputError("mri weights needs --traj.");
  const mri::ScanInput input(run.log, mri::scan_of_trajectory(trajectory), settings);
  mri::WeightSettings pipe_menon{mri::Density::pipe_menon, nullptr};
  const mri::Weighting weighting(run.log, input, pipe_menon, true);
  const View<float> all = add_dataset(result, "weights", {input.scan.samples()});
  mri::weigh_readouts(
      run.device(), input, weighting, {0, std::ssize(input.scan.series)},
      [&](Range place, const View<const float>& weights) { copy(weights, all.part(place)); });
}

}  // namespace

void run_command(const std::string& command, const Run& run, const fourfold_table& settings,
                 fourfold_table& result) {
  if (command != "mri weights")
    throw InputError(
        fmt::format("the library has no command \"{}\".\nIt has mri weights.", command));
  const Run::Scope scope(run);
  Keywords keywords(command, settings, true);
  mri_weights(run, keywords, result);
}

}  // namespace ff::api
