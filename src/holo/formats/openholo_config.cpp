#include "src/holo/formats/openholo_config.hpp"

#include <fmt/format.h>

#include <map>
#include <pugixml.hpp>

#include "kernels/holo/propagator.hpp"
#include "src/core/input_log.hpp"
#include "src/core/log.hpp"
#include "src/core/text.hpp"
#include "src/holo/optics.hpp"

namespace ff::holo {
namespace {

/// The children of the root, whatever their letter case.
class XmlKeys {
 public:
  explicit XmlKeys(const Path& path) : name_(path.string()) {
    require_file(path);
    const pugi::xml_parse_result parsed =
        document_.load_file(path.c_str(), pugi::parse_default | pugi::parse_trim_pcdata);
    if (!parsed) {
      throw InputError(
          fmt::format("{} is not XML: {} at byte {}.\nName Openholo's LightField file.", name_,
                      parsed.description(), parsed.offset));
    }
    for (const pugi::xml_node& node : document_.document_element().children()) {
      if (node.type() != pugi::node_element) continue;
      if (unread_.emplace(lower_case(node.name()), node).second) continue;
      throw InputError(fmt::format("{} has {} twice.\nKeep one.", name_, node.name()));
    }
  }

  double length(const std::string& key, LengthRange range) {
    return take(key, range, false,
                fmt::format("a number of metres from {:g} to {:g}", range.least, range.most));
  }

  Index count(const std::string& key, Index least, Index most) {
    return static_cast<Index>(take(key, {static_cast<double>(least), static_cast<double>(most)},
                                   true, fmt::format("a whole number from {} to {}", least, most)));
  }

  /// 0 where it is absent.
  Index choice(const std::string& key, Index most) {
    return unread_.contains(lower_case(key)) ? count(key, 0, most) : 0;
  }

  void warn_of_unknown_keys() const {
    const std::set<std::string> without_effect{"fieldlength", "doubleprecision", "numofstream",
                                               "shiftx",      "shifty",          "shiftz"};
    for (const auto& [key, node] : unread_) {
      if (without_effect.contains(key) || key.starts_with("slm_wavelength_")) continue;
      warn_once(fmt::format("{}: {} is no key of a light field, and is passed over.", name_,
                            node.name()));
    }
  }

 private:
  double take(const std::string& key, LengthRange range, bool whole, const std::string& wanted) {
    const auto entry = unread_.extract(lower_case(key));
    if (!entry) throw InputError(fmt::format("{} has no {}.\nAdd it, as {}.", name_, key, wanted));
    const std::string text = lower_case(entry.mapped().text().get());
    const bool is_switch = whole && range.most == 1 && (text == "true" || text == "false");
    const double value = is_switch ? (text == "true" ? 1 : 0) : parse_number(text).value_or(NAN);
    if (range.holds(value) && (!whole || value == std::round(value))) {
      return value;
    }
    throw InputError(
        fmt::format("{}: {} is \"{:.30}\".\nIt must be {}.", name_, key, text, wanted));
  }

  std::string name_;
  pugi::xml_document document_;
  std::map<std::string, pugi::xml_node> unread_;
};

}  // namespace

OpenholoConfig read_openholo_config(const Path& path) {
  XmlKeys keys(path);
  OpenholoConfig config;
  for (const auto& [axis, side] : {std::pair("Y", "Image_Height"), {"X", "Image_Width"}}) {
    const std::string views = fmt::format("Image_NumOf{}", axis);
    const std::string pixels = fmt::format("SLM_PixelNum{}", axis);
    config.grid.push_back(keys.count(views, 1, longest_side));
    config.view.push_back(keys.count(side, 1, longest_side));
    config.pitch.push_back(keys.length(fmt::format("SLM_PixelPitch{}", axis), pitch_range));
    config.modulator.push_back(keys.count(pixels, 1, longest_side));
  }
  config.distance = keys.length("Distance", distance_range);
  const Index channels = keys.count("SLM_WaveNum", 1, 3);
  if (channels == 2) {
    throw InputError(fmt::format(
        "{}: SLM_WaveNum is 2.\nIt must be 1, or 3 for red, green and blue.", path.string()));
  }
  for (Index channel = 1; channel <= channels; ++channel) {
    config.wavelengths.push_back(
        keys.length(fmt::format("SLM_WaveLength_{}", channel), wavelength_range));
  }
  config.random_phase = keys.choice("RandomPhase", 1) == 1;
  config.merge = keys.choice("IMG_Merge", 1) == 1;
  const Index flip = keys.choice("IMG_Flip", 3);
  const bool half_turn = keys.choice("IMG_Rotation", 1) == 1;
  config.mirror_rows = (flip % 2 == 1) != half_turn;
  config.mirror_columns = (flip >= 2) != half_turn;
  keys.warn_of_unknown_keys();
  return config;
}

}  // namespace ff::holo
