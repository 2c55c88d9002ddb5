#include "src/holo/datasets.hpp"

#include <fmt/format.h>

namespace ff::holo {
namespace {

/// The unit of /response.
double per_shown(Encoding encoding) {
  return sets_phase(encoding) ? 2 * M_PI : 1;
}

/// Reads a result, and refuses what `holo make` would not have written.
class HologramRecord {
 public:
  HologramRecord(const DatasetReader& file, const DecodingOf& without_response)
      : file_(file), without_response_(without_response) {}

  [[nodiscard]] Hologram read() const {
    const std::string mode = file_.text("/field", "mode");
    require(mode == "physical" || mode == "openholo", "is no hologram");
    const Source field = file_.array("/field");
    const Shape& shape = field->shape();
    require(shape.size() == 4 && (shape[1] == 1 || shape[1] == 3) &&
                std::max(shape[2], shape[3]) <= longest_side,
            fmt::format("has a /field of {}", describe_shape(shape)));
    Hologram hologram{optics(mode == "physical" ? Mode::physical : Mode::openholo, shape), field,
                      file_.text("/field", "phase_only") == "1"};
    if (file_.has("/depths"))
      hologram.depths = numbers(
          "/depths",
          std::min<Index>(element_count(file_.array("/depths")->shape()), most_views_per_axis),
          {-1e6, 1e6});
    if (file_.has("/border")) {
      const std::vector<double> border = numbers("/border", 2, {0, longest_side});
      hologram.border = {std::lround(border[0]), std::lround(border[1])};
    }
    if (file_.has("/encoded")) add_levels(hologram);
    return hologram;
  }

 private:
  void require(bool holds, const std::string& finding) const {
    if (!holds) refuse_hologram(file_.name(), finding);
  }

  [[nodiscard]] std::vector<double> numbers(const std::string& dataset, Index count,
                                            LengthRange range) const {
    const Source array = file_.array(dataset);
    require(element_count(array->shape()) == count,
            fmt::format("has a {} of another size", dataset));
    std::vector<double> values = read_values<double>(*array, whole_box(array->shape()));
    for (const double value : values)
      require(range.holds(value), fmt::format("has {:g} in {}", value, dataset));
    return values;
  }

  [[nodiscard]] Optics optics(Mode mode, const Shape& shape) const {
    const std::vector<double> hogel = numbers("/hogel", 2, {1, most_views_per_axis});
    const std::vector<double> pitch = numbers("/pitch", 2, pitch_range);
    Optics found{
        mode,
        {static_cast<int>(hogel[0]), static_cast<int>(hogel[1])},
        pitch[0],
        pitch[1],
        numbers("/wavelengths", shape[1], wavelength_range),
        numbers("/distance", 1, distance_range)[0],
        file_.text("/field", "method") == "overlap-add" ? Method::overlap_add : Method::hogels,
        {shape[2], shape[3]}};
    found.hogels.height = static_cast<int>(shape[2] / found.spacing(Axis::down));
    found.hogels.width = static_cast<int>(shape[3] / found.spacing(Axis::across));
    require(found.hogels.height > 0 && found.hogels.width > 0,
            "has a /hogel that is larger than its /field");
    found.scale =
        numbers("/depth_per_disparity", 1, {1e-30, 1e30})[0] / found.depth_per_disparity();
    return found;
  }

  void add_levels(Hologram& hologram) const {
    const auto number = [&](const char* name, double least, double most) {
      const std::vector<double> values = file_.numbers("/encoded", name);
      require(values.empty() || (values[0] >= least && values[0] <= most),
              fmt::format("has a wrong {}", name));
      return values.empty() ? std::nullopt : std::optional(values[0]);
    };
    const auto& methods = encoding_methods();
    const auto method =
        std::ranges::find(methods, file_.text("/encoded", "encoding"), &EncodingMethod::name);
    require(method != methods.end(), "has an /encoded of no known encoding");
    const Code code(method->encoding, number("carrier", 0, 0.5), number("aperture", 0.01, 1));
    const Source levels = file_.array("/encoded");
    const Shape& shape = hologram.field->shape();
    require(levels->shape() ==
                Shape{shape[0], shape[1], shape[2], code.shape(hologram.optics.plane())[1]},
            "has an /encoded of another size");
    hologram.decoding = file_.has("/response") ? stored_decoding(code, shape[1])
                                               : without_response_(code, shape[1]);
    if (!hologram.decoding) return;
    hologram.levels = levels;
    for (const double power : numbers("/power", shape[1], {0, 1e30}))
      hologram.decoding->powers.push_back(power * hologram.optics.white());
  }

  [[nodiscard]] Decoding stored_decoding(const Code& code, Index channels) const {
    const Source response = file_.array("/response");
    const Shape& shape = response->shape();
    require(shape.size() == 2 && shape[0] == channels && shape[1] <= 65536,
            "has a /response of another size");
    Decoding decoding{code, {}};
    for (Index channel = 0; channel < channels; ++channel) {
      std::vector<float>& shown = decoding.shown.emplace_back(
          read_values<float>(*response, {{channel, channel + 1}, {0, shape[1]}}));
      for (float& value : shown) value = static_cast<float>(value / per_shown(code.encoding));
    }
    return decoding;
  }

  const DatasetReader& file_;
  const DecodingOf& without_response_;
};

void write_optics(DatasetWriter& file, const Plan& plan) {
  const Optics& optics = plan.optics;
  const Hogels& hogels = optics.hogels;
  file.write_table("/wavelengths", {optics.channels()}, optics.wavelengths,
                   {{"axes", "channel"}, {"units", "m"}});
  file.write_table("/pitch", {2}, {optics.pitch_y, optics.pitch_x},
                   {{"axes", "axis"}, {"units", "m"}});
  file.write_table("/hogel", {2}, {1.0 * hogels.down, 1.0 * hogels.across}, {{"axes", "axis"}});
  file.write_table("/distance", {}, {optics.distance}, {{"units", "m"}});
  file.write_table("/depth_per_disparity", {}, {optics.depth_per_disparity()}, {{"units", "m"}});
  file.write_table("/ray_plane", {}, {plan.depth.ray_plane},
                   {{"units", "the views' pixels per view step"}});
  if (!plan.depths.empty())
    file.write_table("/depths", {std::ssize(plan.depths)}, plan.depths,
                     {{"axes", "plane"}, {"units", "m"}});
  if (!plan.is_optimized()) return;
  const Shape border = plan.border();
  file.write_table("/border", {2}, {border.begin(), border.end()}, {{"axes", "axis"}});
}

Attributes level_attributes(const Code& code) {
  return {{"axes", "frame,channel,y,x"},
          {"encoding", method_of(code.encoding).name},
          {"carrier", std::vector{code.carrier}},
          {"aperture", std::vector{code.aperture}}};
}

void write_response(DatasetWriter& file, const Decoding& decoding) {
  const Encoding encoding = decoding.code.encoding;
  std::vector<float> values;
  for (const std::vector<float>& shown : decoding.shown) {
    for (const float value : shown)
      values.push_back(static_cast<float>(value * per_shown(encoding)));
  }
  file.write_whole<float>(
      "/response", {std::ssize(decoding.shown), std::ssize(decoding.shown[0])}, view_of(values),
      {{"axes", "channel,value"}, {"units", sets_phase(encoding) ? "rad" : "transmission"}});
}

/// Each rank writes the levels of its own fields.
template <class Level>
void write_encoded(const Plan& plan, const Code& code, Encoder& encoder, DatasetWriter& file) {
  const Shape plane = code.shape(plan.optics.plane());
  file.create<Level>("/encoded", {plan.settings.frames, plan.optics.channels(), plane[0], plane[1]},
                     level_attributes(code));
  write_response(file, decoding_of(plan, code));
  const Array<Level> levels(plan.share.size() == 0 ? Shape{0} : plane, encoder.device());
  for (Index own = 0; own < plan.share.size(); ++own) {
    encoder.encode<Level>(own, levels);
    file.write_part<Level>("/encoded", plan.share.box(own, plane), levels);
  }
  if (plan.share.size() < plan.share.rounds()) file.write_nothing<Level>("/encoded");
}

}  // namespace

Attributes field_attributes(const Plan& plan) {
  const Optics& optics = plan.optics;
  return {{"axes", "frame,channel,y,x"},
          {"mode", name_of(optics.mode, mode_names())},
          {"method", name_of(optics.method, method_names())},
          {"phase_only", Index{plan.settings.coding.phase_only() ? 1 : 0}}};
}

void write_result(DatasetWriter& file, const Plan& plan, Result& result) {
  write_optics(file, plan);
  file.write_table("/power", {plan.optics.channels()}, result.powers, {{"axes", "channel"}});
  if (result.disparity.given()) {
    file.write_whole<float>("/disparity", plan.optics.plane(), result.disparity,
                            {{"axes", "y,x"}, {"units", "the hologram's pixels per view step"}});
  }
  if (plan.settings.coding.fits()) write_history(file, result.history);
  const std::optional<Code> code = plan.settings.coding.code();
  if (!code || !result.encoder) return;
  (is_wide(plan.modulator) ? write_encoded<std::uint16_t>
                           : write_encoded<std::uint8_t>)(plan, *code, *result.encoder, file);
}

void write_result(DatasetWriter& file, const ViewPlan& plan) {
  std::vector<double> depths(plan.viewing.shots.size());
  std::ranges::transform(plan.viewing.shots, depths.begin(), &Shot::depth);
  file.write_table("/depths", {std::ssize(depths)}, depths, {{"axes", "plane"}, {"units", "m"}});
}

Attributes intensity_attributes(const ViewPlan& plan) {
  const Optics& optics = plan.hologram.optics;
  const Blocks blocks = plan.viewing.blocks(optics);
  return {{"axes", "plane,channel,y,x"},
          {"voxel_size", std::vector{optics.pitch_y * blocks.down, optics.pitch_x * blocks.across}},
          {"voxel_units", "m"}};
}

Hologram stored_hologram(const DatasetReader& datasets, const DecodingOf& without_response) {
  return HologramRecord(datasets, without_response).read();
}

void refuse_hologram(const std::string& name, const std::string& finding) {
  throw InputError(fmt::format(
      "{} {}.\nName a result of `fourfold holo make`, or a PNG, BMP or .ohc file.", name, finding));
}

}  // namespace ff::holo
