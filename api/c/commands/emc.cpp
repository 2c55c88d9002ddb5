#include "api/c/commands/call.hpp"
#include "src/emc/datasets.hpp"

namespace ff::api {
namespace {

/// A mapping is a CSR matrix, under SciPy's names.
emc::Photons photons_in(Call& call, const std::string& name) {
  const auto matrix = call.keywords.mapping(name);
  if (!matrix) return emc::dense_photons(call.input(name, call.keywords.source(name)));
  if (!matrix->has("/indptr"))
    throw InputError(fmt::format(
        "--{} is a mapping, but takes an array or a sparse matrix [frame, pixel].", name));
  const Source counts = call.input(name, call.keywords.source(name, {"/data"}));
  const Source shape = matrix->array("/shape");
  const double pixels = read_values<double>(*shape, whole_box(shape->shape())).back();
  return emc::csr_photons(matrix->name(), std::llround(pixels), matrix->array("/indptr"),
                          matrix->array("/indices"), counts);
}

emc::Detector detector_in(Keywords& keywords, const std::string& name) {
  const auto datasets = keywords.mapping(name);
  return datasets ? emc::stored_detector(*datasets)
                  : emc::detector_of_table(*keywords.source(name));
}

emc::Data read_experiment(Call& call, emc::Settings& settings) {
  Keywords& keywords = call.keywords;
  emc::Data data;
  for (const std::string& name : keywords.repeats("photons"))
    data.photons.push_back(photons_in(call, name));
  for (const std::string& name : keywords.repeats("detector"))
    data.detectors.push_back(detector_in(keywords, name));
  if (data.photons.empty() || data.detectors.empty())
    throw InputError(
        "emc recon needs --photons and --detector.\nA detector has a row for each pixel: qx, qy, "
        "qz, corr and mask.");
  const Source start = keywords.source("start-model", {"/intens", "/truth"});
  settings.quaternions = keywords.source("quat", {"/quaternions"});
  settings.blacklist = keywords.source("blacklist", {"/blacklist"});
  settings.scales = keywords.source("scale", {"/scale"});
  settings.background_scales = keywords.source("bgscale", {"/bgscale", "/scale"});
  for (const std::string& name : keywords.repeats("background"))
    settings.backgrounds.push_back(keywords.source(name, {"/background"}));
  const auto earlier = keywords.mapping("probs");
  call.read(settings);
  if (start)
    data.start = emc::stored_volumes(start, settings.flat.value_or(false), settings.as_uppsala());
  if (earlier) emc::refine_from(*earlier, data, settings);
  settings.seed = call.seed;
  return data;
}

}  // namespace

void emc_recon(Call& call) {
  emc::Settings settings;
  emc::Data data = read_experiment(call, settings);
  const emc::Plan plan = emc::plan(call.run, std::move(data), settings);
  MemorySink intensities = call.results.sink<float>(
      "/intens", plan.shape(), volume_attributes(plan.input->grid, plan.input->voxel_size));
  const auto hand_back = [&call](emc::Emc& method, const auto&...) {
    call.after_callback = [&call, &method] {
      method.replace_model(call.results.values<float>("/intens"));
    };
  };
  write_result(call.results, plan, emc::reconstruct(call.run, plan, intensities, {hand_back}));
}

void emc_phase(Call& call) {
  emc::PhaseSettings settings;
  const Source data = call.keywords.source("data", {"/intens", "/truth"});
  settings.mask = call.keywords.source("mask", {"/mask"});
  settings.support = call.keywords.source("support", {"/support"});
  call.read(settings);
  settings.seed = call.seed;
  Source weights;
  emc::Volumes intensities = emc::stored_intensity(call.input("data", data), weights);
  const emc::PhasePlan plan = plan_phasing(call.run, std::move(intensities), weights, settings);
  MemorySink densities = call.results.sink<float>(
      "/density", plan.shape(), emc::density_attributes(plan.voxel_size(), plan.shells));
  write_result(call.results, plan, emc::phase(call.run, plan, densities));
}

void emc_compare(Call& call) {
  const auto is_phased = [&](const char* name) {
    const auto datasets = call.keywords.mapping(name);
    return datasets && datasets->has("/density");
  };
  const bool densities = is_phased("first") || is_phased("second");
  const Texts usual = densities ? Texts{"/density", "/true_density"} : Texts{"/intens", "/truth"};
  const Source second = call.input("second", call.keywords.source("second", usual));
  const Source first = call.input("first", call.keywords.source("first", usual));
  for (const Source& given : {first, second}) {
    if (!densities && given->info().dataset.empty() && given->shape().back() % 2 == 0)
      call.run.log.warn("{} is taken for an intensity; give a density as a mapping's \"density\"",
                        given->name());
  }
  emc::CompareSettings settings;
  call.read(settings);
  const emc::ComparePlan plan = plan_comparison(call.run, {first, second}, densities, settings);
  write_result(call.results, plan, emc::compare(call.run, plan));
}

}  // namespace ff::api
