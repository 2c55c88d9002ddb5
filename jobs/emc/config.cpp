#include "jobs/emc/config.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>

#include "src/core/spelling.hpp"
#include "src/io/files/home_folder.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/open_array.hpp"
#include "src/io/text/ini_file.hpp"
#include "src/io/text/text_file.hpp"

namespace ff::jobs {
namespace {

const Texts& config_keys() {
  static const Texts keys{"in_photons_file",
                          "in_photons_list",
                          "in_detector_file",
                          "in_detector_list",
                          "in_quat_file",
                          "background_file",
                          "background_list",
                          "bgscale_file",
                          "blacklist_file",
                          "selection",
                          "radius",
                          "recon_type",
                          "num_div",
                          "refine",
                          "coarse_div",
                          "fine_div",
                          "probs_file",
                          "num_rot",
                          "num_modes",
                          "num_nonrot_modes",
                          "point_group",
                          "axial_sym",
                          "friedel_sym",
                          "size",
                          "start_model_file",
                          "model",
                          "sigma",
                          "beta",
                          "beta_factor",
                          "beta_schedule",
                          "alpha",
                          "need_scaling",
                          "update_scale",
                          "match_scale",
                          "scale_file",
                          "update",
                          "output_folder",
                          "log_file",
                          "save_prob",
                          "fixed_seed",
                          "verbosity",
                          "num_nonrot"};
  return keys;
}

std::string option_name_of(std::string key) {
  if (key == "num_nonrot") return "num-nonrot-modes";
  if (key.starts_with("in_")) key.erase(0, 3);
  if (key.ends_with("_file")) key.resize(key.size() - 5);
  std::replace(key.begin(), key.end(), '_', '-');
  return key;
}

[[noreturn]] void refuse_unbuilt(const io::IniFile& config, const std::string& key,
                                 const std::string& what) {
  throw InputError(
      fmt::format("{}: {} asks for {}, which fourfold does not have.\nRemove it to run without.",
                  config.path().string(), key, what));
}

/// Dragonfly's Python writes None for a key that is absent.
std::optional<std::string> value_of(const io::IniFile& config, const std::string& key) {
  const std::optional<std::string> value = config.value("emc", key);
  return value && lower_case(*value) == "none" ? std::nullopt : value;
}

void check_key(const io::IniFile& config, const std::string& key) {
  const Texts& known = config_keys();
  if (std::count(known.begin(), known.end(), key) > 0) return;
  const std::map<std::string, std::string> unbuilt{
      {"radius_schedule", "a radius that grows"},
      {"oversampling", "a sampling that follows the radius"},
      {"beta_range_deg", "a limited range of tilts"},
      {"gaussian_sigma", "Dragonfly's own Gaussian model (see model = gaussian)"},
      {"sym_icosahedral", "an older form of point_group = A5"}};
  if (unbuilt.contains(key) && parse_number(value_of(config, key).value_or("0")) == 0.0) return;
  if (unbuilt.contains(key)) refuse_unbuilt(config, key, unbuilt.at(key));
  throw InputError(
      fmt::format("{}: \"{}\" is not a key of [emc].\n{}", config.path().string(), key,
                  advice_on_spelling(key, known, "Remove it; docs/emc-files.md lists the keys.")));
}

/// As the option's value would be typed.
Texts texts_for(const Option& option, const std::string& value, const Path& folder) {
  if (option.is_path) return {folder / io::with_home_folder(value)};
  if (!option.lengths.empty()) return split(value, " \t,");
  if (option.name == "point-group" && value == "1") return {"none"};
  if (!std::holds_alternative<bool>(option.kind)) return {value};
  const std::string word = lower_case(value);
  if (word == "1" || word == "yes" || word == "on") return {"true"};
  return {word == "0" || word == "no" || word == "off" ? "false" : word};
}

/// Older configs give the two numbers of num_div as keys of their own, which count with refine.
void apply_older_divisions(const io::IniFile& config, const Option& num_div) {
  const auto number = [&](const char* key) {
    const std::string value = value_of(config, key).value_or("0");
    return parse_number(value) == 0.0 ? "" : value;
  };
  const std::string fine = number("fine_div");
  const std::string coarse = number("coarse_div");
  if ((fine.empty() && coarse.empty()) ||
      parse_number(value_of(config, "refine").value_or("")) == 0.0)
    return;
  if (fine.empty() || coarse.empty()) {
    throw InputError(fmt::format("{} has only one of fine_div and coarse_div.\nGive both.",
                                 config.path().string()));
  }
  num_div.assign({fine, coarse}, config.path().string() + ": fine_div and coarse_div");
}

}  // namespace

bool is_config(const std::string& name) {
  const io::ArrayName parts(name);
  require_file(parts.file);
  const std::string extension = lower_case(parts.file.extension());
  if (extension == ".ini" || extension == ".emc") return extension == ".ini";
  std::string start(1024, ' ');
  std::ifstream(parts.file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find('\0') == std::string::npos && !io::is_hdf5(parts.file);
}

void apply_config(const Path& config, const Options& options) {
  const io::IniFile file(config);
  input_log().settings.insert(config);
  std::map<std::string, const Option*> unset;
  for (const Option& option : options.all()) {
    if (std::holds_alternative<std::monostate>(option.get())) unset[option.name] = &option;
  }
  // An option also overrides the keys that would contradict it.
  for (const auto& [one, other] : {std::pair("photons", "photons-list"),
                                   {"detector", "detector-list"},
                                   {"background", "background-list"},
                                   {"num-div", "quat"}}) {
    if (unset.contains(one) && unset.contains(other)) continue;
    unset.erase(one);
    unset.erase(other);
  }
  for (const std::string& key : file.keys("emc")) {
    check_key(file, key);
    const auto found = unset.find(option_name_of(key));
    const std::optional<std::string> value =
        found == unset.end() ? std::nullopt : value_of(file, key);
    if (!value) continue;
    found->second->assign(texts_for(*found->second, *value, config.parent_path()),
                          fmt::format("{}: {}", config.string(), key));
  }
  if (unset.contains("num-div")) apply_older_divisions(file, *unset["num-div"]);
  const double angstroms =
      parse_number(file.value("parameters", "lambda").value_or("")).value_or(0);
  if (angstroms > 0 && unset.contains("wavelength"))
    unset["wavelength"]->set(fmt::format("{}A", angstroms));
}

Texts read_file_list(const Path& list, const Path& config) {
  Texts names;
  for (const std::string& line : io::read_lines(list)) {
    std::string entry = trimmed(line);
    if (entry.empty() || entry[0] == '#') continue;
    // Dragonfly names dense frames as "file.h5 /dataset".
    if (const Texts words = split(entry, " \t"); words.size() == 2 && words[1][0] == '/')
      entry = words[0] + ":" + words[1];
    entry = io::with_home_folder(entry);
    const Path by_list = list.parent_path() / entry;
    const Path by_config = config.parent_path() / entry;
    std::error_code ignored;
    const bool only_by_config = !exists(io::ArrayName(by_list).file, ignored) &&
                                exists(io::ArrayName(by_config).file, ignored);
    names.push_back((only_by_config ? by_config : by_list).string());
  }
  if (names.empty())
    throw InputError(fmt::format("{} names no files.\nGive one path per line.", list.string()));
  return names;
}

}  // namespace ff::jobs
