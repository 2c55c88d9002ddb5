#include "api/c/commands/call.hpp"
#include "api/c/deformation.hpp"
#include "src/tomo/calibrate/axis_alone.hpp"
#include "src/tomo/datasets.hpp"

namespace ff::api {
namespace {

/// Reads the keywords into all the settings.
template <class Settings, class... Others>
tomo::Scan read_scan(Call& call, Settings& settings, Others&... others) {
  Keywords& keywords = call.keywords;
  const Source data = keywords.source("data");
  const Source vectors = keywords.source("vectors", {"/vectors"});
  settings.scan.flats = keywords.source("flats");
  settings.scan.darks = keywords.source("darks");
  settings.scan.angles.list = keywords.source("angles", {"/angles"});
  settings.geometry.shifts = keywords.source("shifts", {"/shifts"});
  settings.deform = deformation_in(keywords);
  call.read(settings, others...);
  use_vectors(vectors, settings.geometry);
  return tomo::scan_of(call.input("data", data), settings.scan.axes);
}

void reconstruct_trials(Call& call, const tomo::TrialPlan& plan) {
  call.results.rename_main("/trials");
  MemorySink slices = call.results.sink<float>("/trials", plan.shape(), volume_attributes(plan));
  tomo::reconstruct_trials(call.run, plan, slices);
  write_result(call.results, plan);
}

}  // namespace

void tomo_recon(Call& call) {
  tomo::Settings settings;
  tomo::TrialSettings trials;
  tomo::MethodSettings& method = settings.method;
  method.start = call.keywords.source("start", {"/volume", "/truth"});
  method.volume_mask = call.keywords.source("volume-mask", {"/volume", "/truth"});
  method.projection_mask = call.keywords.source("projection-mask");
  method.pixel_weights = call.keywords.source_unless("weights", {"transmission"});
  const tomo::Scan scan = read_scan(call, settings, trials);
  if (method.pixel_weights) method.weights = "as an array";
  if (!trials.range.empty()) {
    refuse_idle({{"callback", call.run.follower != nullptr}}, "on trials", "give one --center");
    return reconstruct_trials(call, plan_trials(call.run, scan, settings, trials));
  }
  tomo::Plan plan = tomo::plan(call.run, scan, settings);
  call.require_steps(!plan.settings.method.direct(), "give a --method such as sirt");
  if (method.start) check_voxels(call.run.log, *method.start, plan.geometry.used);
  MemorySink volume = call.results.sink<float>("/volume", plan.shape(), volume_attributes(plan));
  if (call.results.main_device == Device::cuda) {
    // The passes were planned for memory that the volume has taken since.
    Run silent = call.run;
    silent.log = {};
    plan.partition =
        tomo::Partition::plan(silent, plan.solved, settings.compute.split, plan.footprint);
  }
  write_result(call.results, plan, tomo::reconstruct(call.run, plan, volume));
}

void tomo_center(Call& call) {
  tomo::AxisSettings settings;
  const auto input = open_for_axis(call.run, read_scan(call, settings), settings);
  write_axis(call.results, find_axis(call.run, *input, settings), input->shape()[2]);
}

void tomo_align(Call& call) {
  tomo::AlignSettings settings;
  const tomo::AlignPlan plan = plan_alignment(call.run, read_scan(call, settings), settings);
  write_result(call.results, plan, tomo::align(call.run, plan));
}

}  // namespace ff::api
