#include "jobs/holo/optics_record.hpp"

#include <fmt/format.h>

#include "jobs/cli/job_file.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/open_array.hpp"

namespace ff::jobs {
namespace {

/// The unit of /response.
double per_shown(holo::Encoding encoding) {
  return sets_phase(encoding) ? 2 * M_PI : 1;
}

/// Reads a result, and refuses what `holo make` would not have written.
class HologramRecord {
 public:
  explicit HologramRecord(const io::ArrayName& name) : file_(name.file) {}

  [[noreturn]] static void refuse(const std::string& name, const std::string& finding) {
    throw InputError(
        fmt::format("{} {}.\nName a result of `fourfold holo make`, or a PNG, BMP or .ohc file.",
                    name, finding));
  }

  [[nodiscard]] holo::Hologram read() const {
    const std::string mode = file_.attribute("/field", "mode").value_or("");
    require(mode == "physical" || mode == "openholo", "is no hologram");
    const Source field = file_.array("/field");
    const Shape& shape = field->shape();
    require(shape.size() == 4 && (shape[1] == 1 || shape[1] == 3) &&
                std::max(shape[2], shape[3]) <= holo::longest_side,
            fmt::format("has a /field of {}", describe_shape(shape)));
    holo::Hologram hologram{
        optics(mode == "physical" ? holo::Mode::physical : holo::Mode::openholo, shape), field,
        file_.attribute("/field", "phase_only") == "1"};
    if (file_.has("/depths"))
      hologram.depths =
          numbers("/depths", std::min<Index>(file_.size_of("/depths"), holo::most_views_per_axis),
                  {-1e6, 1e6});
    if (file_.has("/border")) {
      const std::vector<double> border = numbers("/border", 2, {0, holo::longest_side});
      hologram.border = {std::lround(border[0]), std::lround(border[1])};
    }
    if (file_.has("/encoded")) add_levels(hologram);
    return hologram;
  }

 private:
  void require(bool holds, const std::string& finding) const {
    if (!holds) refuse(file_.path(), finding);
  }

  [[nodiscard]] std::vector<double> numbers(const std::string& dataset, Index count,
                                            holo::LengthRange range) const {
    const Source array = file_.array(dataset);
    require(element_count(array->shape()) == count,
            fmt::format("has a {} of another size", dataset));
    std::vector<double> values = read_values<double>(*array, whole_box(array->shape()));
    for (const double value : values)
      require(range.holds(value), fmt::format("has {:g} in {}", value, dataset));
    return values;
  }

  [[nodiscard]] holo::Optics optics(holo::Mode mode, const Shape& shape) const {
    const std::vector<double> hogel = numbers("/hogel", 2, {1, holo::most_views_per_axis});
    const std::vector<double> pitch = numbers("/pitch", 2, holo::pitch_range);
    holo::Optics found{mode,
                       {static_cast<int>(hogel[0]), static_cast<int>(hogel[1])},
                       pitch[0],
                       pitch[1],
                       numbers("/wavelengths", shape[1], holo::wavelength_range),
                       numbers("/distance", 1, holo::distance_range)[0],
                       file_.attribute("/field", "method") == "overlap-add"
                           ? holo::Method::overlap_add
                           : holo::Method::hogels,
                       {shape[2], shape[3]}};
    found.hogels.height = static_cast<int>(shape[2] / found.spacing(holo::Axis::down));
    found.hogels.width = static_cast<int>(shape[3] / found.spacing(holo::Axis::across));
    require(found.hogels.height > 0 && found.hogels.width > 0,
            "has a /hogel that is larger than its /field");
    found.scale =
        numbers("/depth_per_disparity", 1, {1e-30, 1e30})[0] / found.depth_per_disparity();
    return found;
  }

  void add_levels(holo::Hologram& hologram) const {
    const auto number = [&](const char* name, double least, double most) {
      const std::vector<double> values = file_.numbers("/encoded", name);
      require(values.empty() || (values[0] >= least && values[0] <= most),
              fmt::format("has a wrong {}", name));
      return values.empty() ? std::nullopt : std::optional(values[0]);
    };
    const auto& methods = holo::encoding_methods();
    const auto method = std::ranges::find(
        methods, file_.attribute("/encoded", "encoding").value_or(""), &holo::EncodingMethod::name);
    require(method != methods.end(), "has an /encoded of no known encoding");
    const holo::Code code(method->encoding, number("carrier", 0, 0.5), number("aperture", 0.01, 1));
    const Source levels = file_.array("/encoded");
    const Shape& shape = hologram.field->shape();
    require(levels->shape() ==
                Shape{shape[0], shape[1], shape[2], code.shape(hologram.optics.plane())[1]},
            "has an /encoded of another size");
    hologram.decoding =
        file_.has("/response") ? stored_decoding(code, shape[1]) : decoding_by_job(code, shape[1]);
    if (!hologram.decoding) return;
    hologram.levels = levels;
    for (const double power : numbers("/power", shape[1], {0, 1e30}))
      hologram.decoding->powers.push_back(power * hologram.optics.white());
  }

  [[nodiscard]] holo::Decoding stored_decoding(const holo::Code& code, Index channels) const {
    const Source response = file_.array("/response");
    const Shape& shape = response->shape();
    require(shape.size() == 2 && shape[0] == channels && shape[1] <= 65536,
            "has a /response of another size");
    holo::Decoding decoding{code, {}};
    for (Index channel = 0; channel < channels; ++channel) {
      std::vector<float>& shown = decoding.shown.emplace_back(
          read_values<float>(*response, {{channel, channel + 1}, {0, shape[1]}}));
      for (float& value : shown) value = static_cast<float>(value / per_shown(code.encoding));
    }
    return decoding;
  }

  /// A result of 0.1.0 has its modulator only in its job, which names a look-up table but does not
  /// hold it.
  [[nodiscard]] std::optional<holo::Decoding> decoding_by_job(const holo::Code& code,
                                                              Index channels) const {
    const std::string job = file_.attribute("/", "job").value_or("");
    if (job.empty() || !setting_in(job, "lut").empty()) {
      warn_once(fmt::format("{} does not hold its modulator's table, so its field is shown.",
                            file_.path().string()));
      return std::nullopt;
    }
    holo::EncodingSettings settings;
    Options options;
    settings.declare(options, "");
    for (const Option& option : options.all()) {
      if (const Texts texts = setting_in(job, option.name); !texts.empty())
        option.assign(texts, file_.path().string() + ": " + option.name);
    }
    return decoding_of(code, settings.modulator(std::vector<double>(channels)), 65536);
  }

  io::Hdf5File file_;
};

}  // namespace

io::Attributes field_attributes(const holo::Optics& optics, bool phase_only) {
  return {{"axes", "frame,channel,y,x"},
          {"mode", name_of(optics.mode, holo::mode_names())},
          {"method", name_of(optics.method, holo::method_names())},
          {"phase_only", Index{phase_only ? 1 : 0}}};
}

void write_optics(io::ResultFile& file, const holo::Plan& plan) {
  const holo::Optics& optics = plan.optics;
  const holo::Hogels& hogels = optics.hogels;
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

io::Attributes level_attributes(const holo::Code& code) {
  return {{"axes", "frame,channel,y,x"},
          {"encoding", method_of(code.encoding).name},
          {"carrier", std::vector{code.carrier}},
          {"aperture", std::vector{code.aperture}}};
}

void write_response(io::ResultFile& file, const holo::Decoding& decoding) {
  const holo::Encoding encoding = decoding.code.encoding;
  std::vector<float> values;
  for (const std::vector<float>& shown : decoding.shown) {
    for (const float value : shown)
      values.push_back(static_cast<float>(value * per_shown(encoding)));
  }
  file.write_whole<float>(
      "/response", {std::ssize(decoding.shown), std::ssize(decoding.shown[0])}, view_of(values),
      {{"axes", "channel,value"}, {"units", sets_phase(encoding) ? "rad" : "transmission"}});
}

holo::Hologram open_hologram(const std::string& name) {
  const io::ArrayName parts(name);
  require_file(parts.file);
  if (!io::is_hdf5(parts.file)) HologramRecord::refuse(name, "is not an HDF5 file");
  if (!parts.dataset.empty() && parts.dataset != "/field")
    HologramRecord::refuse(name, "is no hologram");
  return HologramRecord(parts).read();
}

}  // namespace ff::jobs
