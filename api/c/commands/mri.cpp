#include "api/c/commands/call.hpp"
#include "src/core/arrays/dataset_reader.hpp"
#include "src/mri/datasets.hpp"
#include "src/mri/scan_weights.hpp"

namespace ff::api {
namespace {

/// Reads the keywords into the settings.
template <class Settings>
mri::Scan read_samples(Call& call, Settings& settings) {
  Keywords& keywords = call.keywords;
  const Source samples = keywords.complex_source("data");
  const Source trajectory = keywords.complex_source("traj", {"/trajectory"});
  if (const Source noise = keywords.complex_source("noise"))
    settings.coils.noise =
        mri::Noise{mri::scan_of_array(noise, false, mri::plain_format).series[0].parts[0]};
  settings.scan.field.map = keywords.source("field-map", {"/field"});
  settings.scan.field.times = keywords.source("times", {"/times"});
  call.read(settings);
  return mri::scan_of(call.input("data", samples), trajectory);
}

/// A result of `mri maps` holds for its own shape, padding and delays.
void check_whole(const Log& log, const ArraySource& maps) {
  const bool has_delays = maps.info().holder->has("/delays");
  const bool has_attributes = !list_attribute(maps, "image_shape").empty();
  if (has_delays && !has_attributes)
    throw InputError(
        "--maps has lost the attributes of its datasets.\nGive the result as it came, or its maps "
        "alone with --shape, --pad and --delays.");
  if (has_attributes && !has_delays)
    log.warn("--maps is only a part of a result, whose delays are not applied; give it whole");
}

/// The main array is made first, so that a lack of memory shows before the work.
MemorySink sink_for(Call& call, const mri::SetDatasets& datasets) {
  const auto sink = [&](const mri::SetDatasets::One& one) {
    return call.results.sink<Complex>(one.name, one.shape, one.attributes);
  };
  const MemorySink main = sink(datasets.main);
  return datasets.sets ? sink(*datasets.sets) : main;
}

}  // namespace

void mri_recon(Call& call) {
  mri::Settings settings;
  const Source maps = call.keywords.complex_source("maps", {"/map_sets", "/maps"});
  settings.weights.weights = call.keywords.complex_source("weights", {"/weights"});
  settings.scan.frames.labels = call.keywords.source("frame-labels", {"/labels"});
  settings.scan.frames.basis = call.keywords.complex_source("basis", {"/basis"});
  mri::Scan scan = read_samples(call, settings);
  if (maps) check_whole(call.run.log, *maps);
  use_maps(maps, settings.scan);
  settings.method.seed = call.seed;
  const mri::Plan plan = mri::plan(call.run, std::move(scan), settings);
  call.require_steps(plan.settings.method.iterates(), "give a --method such as cg");
  const mri::SetDatasets datasets = image_datasets(*plan.input, plan.sets());
  MemorySink images = sink_for(call, datasets);
  call.before_callback = [&call, datasets] { write_from_sets(call.results, datasets); };
  write_result(call.results, plan, mri::reconstruct(call.run, plan, images));
}

void mri_maps(Call& call) {
  mri::MapsSettings settings;
  mri::Scan scan = read_samples(call, settings);
  const mri::MapsPlan plan = plan_maps(call.run, std::move(scan), settings);
  MemorySink maps = sink_for(call, maps_datasets(plan));
  estimate_maps(call.run, plan, maps);
  write_result(call.results, plan);
}

void mri_weights(Call& call) {
  const Source trajectory = call.keywords.complex_source("traj", {"/trajectory"});
  mri::ScanSettings settings;
  call.read(settings);
  const mri::ScanInput input(call.run.log, mri::scan_of_trajectory(call.input("traj", trajectory)),
                             settings);
  mri::WeightSettings pipe_menon{mri::Density::pipe_menon, nullptr};
  const mri::Weighting weighting(call.run.log, input, pipe_menon, true);
  call.results.create<float>("/weights", {input.scan.samples()}, {{"axes", "sample"}});
  weigh_readouts(call.run.device(), input, weighting, {0, std::ssize(input.scan.series)},
                 [&](Range place, const View<const float>& weights) {
                   call.results.write_part<float>("/weights", {place}, weights);
                 });
}

}  // namespace ff::api
