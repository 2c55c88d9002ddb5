#include "api/c/commands/call.hpp"
#include "src/core/arrays/rearranged.hpp"
#include "src/holo/bare_hologram.hpp"
#include "src/holo/datasets.hpp"

namespace ff::api {
namespace {

void take_tables(Keywords& keywords, holo::EncodingSettings& settings) {
  for (const std::string& name : keywords.repeats("lut"))
    settings.tables.push_back(keywords.source(name));
  for (const std::string& name : keywords.repeats("response"))
    settings.responses.push_back(keywords.source(name));
}

holo::LightField light_field_for(const Source& views, holo::OpticsSettings& optics) {
  if (!optics.is_focal_stack()) return holo::light_field_of(views);
  return optics.as_focal_stack(holo::stack_as_views(views));
}

/// A field, or a modulator's levels, [[frame,] channel,] y, x.
holo::Hologram hologram_of(Source array, holo::BareHologram& bare) {
  const ArrayInfo info = array->info();
  const std::size_t axes = info.shape.size();
  if (axes == 2) array = with_axes(array, {new_axis, new_axis, 0, 1});
  if (axes == 3) array = with_axes(array, {new_axis, 0, 1, 2});
  const Shape shape = array->shape();
  if (shape.size() != 4 || (shape[1] != 1 && shape[1] != 3) ||
      std::max(shape[2], shape[3]) > holo::longest_side ||
      (!info.complex && info.type != "uint8" && info.type != "uint16")) {
    throw InputError(fmt::format(
        "{} is {} {}.\nGive a result of holo make; or [frame, channel, y, x] with 1 or 3 channels, "
        "as a complex field or as a modulator's levels in uint8 or uint16.",
        info.name, describe_shape(info.shape), info.type));
  }
  if (!info.complex) return bare.of_levels([&](std::optional<Index>) { return array; });
  if (bare.light.wavelengths.empty() || bare.light.pitch.empty())
    throw InputError(fmt::format(
        "{} is a field without its optics.\nGive the whole result of holo make, or --wavelengths "
        "and --pitch.",
        info.name));
  return bare.of_field(array);
}

holo::Hologram hologram_in(const DatasetReader& result) {
  if (result.has("/field") && result.text("/field", "mode").empty())
    throw InputError(fmt::format(
        "{} has lost the attributes of its datasets.\nGive the result as it came, or its field "
        "alone with --wavelengths, --pitch and --distance.",
        result.name()));
  return holo::stored_hologram(result, [&](const holo::Code&, Index) {
    warn_once(fmt::format("{} lacks \"response\", so its field is shown.", result.name()));
    return std::nullopt;
  });
}

}  // namespace

void holo_make(Call& call) {
  holo::Settings settings;
  holo::OpticsSettings& optics = settings.optics;
  Keywords& keywords = call.keywords;
  const Source views = keywords.source("data", {"/views", "/intensity"});
  take_tables(keywords, settings.coding);
  optics.disparity_maps = keywords.source_unless("disparity", {"auto", "none"}, {"/disparity"});
  call.read(settings);
  call.input("data", views);
  if (optics.disparity_maps) optics.disparity = optics.disparity_maps->name();
  settings.seed = call.seed;
  holo::LightField light_field = light_field_for(views, optics);  // it may change the settings
  const holo::Plan plan = holo::plan(call.run, std::move(light_field), settings);
  call.require_steps(plan.settings.coding.fits(), "give an --encoding such as optimized");
  MemorySink fields = call.results.sink<Complex>("/field", plan.shape(), field_attributes(plan));
  holo::Result result = holo::reconstruct(call.run, plan, fields);
  write_result(call.results, plan, result);
}

void holo_view(Call& call) {
  holo::ViewSettings settings;
  holo::BareHologram bare;
  const auto result = call.keywords.mapping("data");
  const Source array = call.input("data", call.keywords.complex_source("data", {"/field"}));
  take_tables(call.keywords, bare.coding);
  call.read(settings, bare);
  if (result) bare.refuse_all(result->name());
  settings.aperture = bare.coding.aperture;
  const holo::ViewPlan plan =
      plan_view(call.run, result ? hologram_in(*result) : hologram_of(array, bare), settings);
  MemorySink intensities =
      call.results.sink<float>("/intensity", plan.shape(), intensity_attributes(plan));
  holo::view(call.run, plan, intensities);
  write_result(call.results, plan);
}

}  // namespace ff::api
