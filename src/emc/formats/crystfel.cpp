#include "src/emc/formats/crystfel.hpp"

#include <fmt/format.h>

#include <charconv>
#include <map>

#include "src/core/length.hpp"
#include "src/core/spelling.hpp"
#include "src/io/text/text_file.hpp"

namespace ff::emc {
namespace {

constexpr int most_geom_axes = 8;
constexpr int most_geom_masks = 8;
constexpr std::size_t most_geom_sections = 4096;

const Texts& region_keys() {
  static const Texts keys{"min_x",  "max_x",  "min_y",  "max_y", "min_fs",
                          "max_fs", "min_ss", "max_ss", "panel"};
  return keys;
}

/// These hold for the whole detector, wherever they stand.
const Texts& beam_keys() {
  static const Texts keys{"wavelength", "photon_energy", "photon_energy_scale", "detector_shift_x",
                          "detector_shift_y"};
  return keys;
}

const Texts& panel_keys() {
  static const Texts keys = [] {
    Texts all = split(
        "data min_fs max_fs min_ss max_ss fs ss corner_x corner_y res clen coffset adu_per_photon "
        "adu_per_ev max_adu flag_lessthan flag_morethan flag_equal no_index mask_edge_pixels",
        " ");
    for (int axis = 0; axis < most_geom_axes; ++axis) all.push_back(fmt::format("dim{}", axis));
    for (int mask = 0; mask < most_geom_masks; ++mask) {
      for (const char* const part : {"data", "file", "goodbits", "badbits"})
        all.push_back(fmt::format("mask{}_{}", mask, part));
    }
    return all;
  }();
  return keys;
}

/// These serve CrystFEL's own programs, and say nothing of a pixel's place or value.
bool is_skipped_key(const std::string& key) {
  return std::ranges::any_of(
      std::array{"group", "rigid_group", "peak_list", "peak_info_location", "badrow_direction",
                 "bandwidth", "photon_energy_bandwidth", "saturation_map"},
      [&](const char* start) { return key.starts_with(start); });
}

std::string present_spelling(const std::string& key) {
  static const std::map<std::string, std::string> older{{"mask", "mask0_data"},
                                                        {"mask_file", "mask0_file"},
                                                        {"mask_good", "mask0_goodbits"},
                                                        {"mask_bad", "mask0_badbits"}};
  return older.contains(key) ? older.at(key) : key;
}

/// The values of a panel, a bad region or the beam.
struct GeomSection {
  struct Line {
    std::string value;
    std::size_t number;
  };

  std::string file;
  std::string name;
  std::map<std::string, std::vector<Line>> lines{};  ///< a key's last counts, but for flag_equal

  [[nodiscard]] bool has(const std::string& key) const { return lines.contains(key); }

  [[noreturn]] void refuse(const std::string& key, std::string_view wanted) const {
    const Line& line = lines.at(key).back();
    throw InputError(fmt::format("{}, line {}: {} is \"{}\".\nGive {}.", file, line.number, key,
                                 line.value, wanted));
  }

  [[nodiscard]] const std::string& text(const std::string& key) const {
    if (has(key)) return lines.at(key).back().value;
    throw InputError(fmt::format(
        "{0}: {1} has no {2}.\nAdd {1}/{2}, or {2} above the first line that names {1}.", file,
        name, key));
  }

  [[nodiscard]] double number_in(const std::string& key, const std::string& part) const {
    const double value = parse_number(part).value_or(NAN);
    if (!(std::abs(value) < 1e30)) refuse(key, "a number, with a point for decimals");
    return value;
  }

  [[nodiscard]] double number(const std::string& key) const { return number_in(key, text(key)); }

  [[nodiscard]] double number_or(const std::string& key, double otherwise) const {
    return has(key) ? number(key) : otherwise;
  }

  [[nodiscard]] double positive(const std::string& key) const {
    if (number(key) < 1e-30) refuse(key, "a positive number");
    return number(key);
  }

  [[nodiscard]] Index index(const std::string& key) const {
    const double value = parse_number(text(key)).value_or(-1);
    if (value < 0 || value >= most_pixels || value != std::floor(value))
      refuse(key, "a whole number from 0 on");
    return static_cast<Index>(value);
  }

  /// From min_`axis` to max_`axis`, with both.
  [[nodiscard]] Range range(const std::string& axis) const {
    const Range pixels{index("min_" + axis), index("max_" + axis) + 1};
    if (pixels.end <= pixels.begin) refuse("max_" + axis, "at least min_" + axis);
    return pixels;
  }

  [[nodiscard]] std::uint64_t bits(const std::string& key) const {
    const std::string digits = has(key) ? lower_case(text(key)) : "0";
    const bool is_hexadecimal = digits.starts_with("0x");
    const char* const last = digits.data() + digits.size();
    std::uint64_t value = 0;
    const auto [end, fault] = std::from_chars(digits.data() + (is_hexadecimal ? 2 : 0), last, value,
                                              is_hexadecimal ? 16 : 10);
    if (fault != std::errc() || end != last) refuse(key, "bits such as 0xff");
    return value;
  }

  /// Such as "-y", or "+0.0048x +0.9999y".
  [[nodiscard]] Vector3 vector(const std::string& key) const {
    constexpr const char* wanted = "a direction such as +0.005x -1.0y";
    std::string rest = lower_case(text(key));
    std::erase_if(rest, [](char letter) { return letter == ' ' || letter == '\t'; });
    Vector3 sum{};
    while (!rest.empty()) {
      const std::size_t end = rest.find_first_of("xyz");
      if (end == std::string::npos) refuse(key, wanted);
      const std::string factor = rest.substr(0, end);
      const double value =
          parse_number(factor.empty() || factor == "+" || factor == "-" ? factor + "1" : factor)
              .value_or(NAN);
      if (!(std::abs(value) < 1e6)) refuse(key, wanted);
      sum.at(rest[end] - 'x') += value;
      rest.erase(0, end + 1);
    }
    return sum;
  }

  using Units = std::vector<std::pair<std::string, double>>;

  /// The first unit holds where a number has none, and `of_dataset` where a dataset has none. A
  /// unit that ends in another must come after that one.
  [[nodiscard]] Stated stated(const std::string& key, const Units& units, double of_dataset) const {
    std::string value = text(key);
    const bool is_dataset = value.starts_with('/');
    Stated result{.unit = is_dataset ? of_dataset : units[0].second};
    std::size_t length = 0;
    for (const auto& [word, size] : units) {
      if (!lower_case(value).ends_with(is_dataset ? fmt::format(" {}", word) : word)) continue;
      length = word.size();
      result.unit = size;
    }
    value = trimmed(value.substr(0, value.size() - length));
    if (is_dataset) {
      result.dataset = value;
    } else {
      result.number = number_in(key, value);
    }
    return result;
  }

  [[nodiscard]] Stated length(const std::string& key, double of_dataset) const {
    return stated(key, {{"m", 1}, {"mm", 1e-3}, {"nm", 1e-9}, {"a", angstrom}, {"Å", angstrom}},
                  of_dataset);
  }
};

std::vector<Index> axes_of_panel(const GeomSection& section) {
  const std::map<std::string, Index> words{
      {"%", GeomPanel::frame}, {"ss", GeomPanel::slow}, {"fs", GeomPanel::fast}};
  std::vector<Index> axes;
  for (int axis = 0; axis < most_geom_axes; ++axis) {
    const std::string key = fmt::format("dim{}", axis);
    if (!section.has(key)) continue;
    if (std::ssize(axes) < axis) std::ignore = section.text(fmt::format("dim{}", axes.size()));
    const std::string word = lower_case(section.text(key));
    if (!words.contains(word) && !parse_number(word)) section.refuse(key, "%, ss, fs or an index");
    axes.push_back(words.contains(word) ? words.at(word) : section.index(key));
  }
  if (axes.empty()) return {GeomPanel::slow, GeomPanel::fast};
  const auto count = [&](Index kind) { return std::ranges::count(axes, kind); };
  if (count(GeomPanel::slow) == 1 && count(GeomPanel::fast) == 1 && count(GeomPanel::frame) <= 1)
    return axes;
  throw InputError(
      fmt::format("{}: dim0 to dim{} of {} do not name ss and fs once each, and % at most "
                  "once.\nGive each axis of the data one of those, or a module's index.",
                  section.file, axes.size() - 1, section.name));
}

Response flags_of_panel(const GeomSection& section) {
  Response response;
  response.least = static_cast<float>(section.number_or("flag_lessthan", response.least));
  response.most = static_cast<float>(std::min(section.number_or("flag_morethan", response.most),
                                              section.number_or("max_adu", response.most)));
  if (!section.has("flag_equal")) return response;
  for (const GeomSection::Line& line : section.lines.at("flag_equal"))
    response.flags.push_back(static_cast<float>(section.number_in("flag_equal", line.value)));
  return response;
}

/// A mask's file is sought in the working folder, as by CrystFEL, and then beside the geometry.
std::vector<BitMask> masks_of_panel(const GeomSection& section) {
  std::vector<BitMask> masks;
  for (int number = 0; number < most_geom_masks; ++number) {
    const std::string key = fmt::format("mask{}_", number);
    if (!section.has(key + "data") && !section.has(key + "file")) continue;
    std::string file = section.has(key + "file") ? section.text(key + "file") : "";
    std::error_code ignored;
    if (!file.empty() && !exists(Path(file), ignored))
      file = Path(section.file).parent_path() / file;
    masks.push_back({section.text(key + "data"), file, section.bits(key + "goodbits"),
                     section.bits(key + "badbits")});
  }
  return masks;
}

GeomPanel panel_of(const GeomSection& section) {
  const auto gain = [&](const char* key) {
    return section.has(key) ? std::optional(section.positive(key)) : std::nullopt;
  };
  const std::string unused = section.has("no_index") ? lower_case(section.text("no_index")) : "0";
  GeomPanel panel{
      section.name,
      section.has("data") ? section.text("data") : "/data/data",
      axes_of_panel(section),
      section.range("fs"),
      section.range("ss"),
      section.vector("fs"),
      section.vector("ss"),
      {section.number("corner_x"), section.number("corner_y")},
      section.positive("res"),
      section.length("clen", 1e-3),
      section.number_or("coffset", 0),
      gain("adu_per_photon"),
      gain("adu_per_ev"),
      flags_of_panel(section),
      unused == "true" || (unused != "false" && section.number_in("no_index", unused) != 0),
      section.has("mask_edge_pixels") ? section.index("mask_edge_pixels") : 0,
      masks_of_panel(section)};
  if (std::abs(panel.fs_step[0] * panel.ss_step[1] - panel.fs_step[1] * panel.ss_step[0]) < 1e-3)
    section.refuse("ss", "a direction across fs, so that the panel faces the beam");
  if (panel.pixels_per_metre < 10 || panel.pixels_per_metre > 1e8)
    section.refuse("res", "pixels per metre, such as 5000 for 200 um");
  return panel;
}

BadRegion region_of(const GeomSection& section, const std::vector<GeomPanel>& panels) {
  const bool in_data = section.has("min_fs") || section.has("min_ss");
  BadRegion region{in_data, {}, {}, section.has("panel") ? section.text("panel") : ""};
  for (std::size_t i = 0; i < 2; ++i) {
    const std::string axis = (in_data ? std::array{"fs", "ss"} : std::array{"x", "y"}).at(i);
    region.least.at(i) = section.number("min_" + axis);
    region.most.at(i) = section.number("max_" + axis);
    if (region.most.at(i) < region.least.at(i))
      section.refuse("max_" + axis, "at least min_" + axis);
  }
  if (!region.panel.empty() && std::ranges::count(panels, region.panel, &GeomPanel::name) == 0)
    section.refuse("panel", "the name of a panel");
  return region;
}

class GeomLines {
 public:
  explicit GeomLines(const Path& path) : beam{path, "the beam"}, defaults{path, ""} {
    std::size_t number = 0;
    for (const std::string& line : io::read_lines(path, "a CrystFEL geometry")) {
      ++number;
      const std::string content = trimmed(with_plain_minus(line.substr(0, line.find(';'))));
      if (!content.empty() && content[0] != '#') take(content, number);
    }
  }

  GeomSection beam;
  GeomSection defaults;
  std::vector<GeomSection> panels;
  std::vector<GeomSection> regions;
  /// The key and line of the first default that no new panel follows.
  std::optional<std::pair<std::string, std::size_t>> idle_default;

 private:
  void take(const std::string& line, std::size_t number) {
    const auto refuse = [&](const std::string& finding) {
      throw InputError(fmt::format("{}, line {}: {}", beam.file, number, finding));
    };
    const std::size_t equals = line.find('=');
    const std::string value = equals == std::string::npos ? "" : trimmed(line.substr(equals + 1));
    if (value.empty())
      refuse(
          "it has no value.\nWrite key = value or panel/key = value, and begin a comment with ;");
    const std::string left = line.substr(0, equals);
    const std::size_t slash = left.rfind('/');
    const std::string name = slash == std::string::npos ? "" : trimmed(left.substr(0, slash));
    const std::string key = present_spelling(lower_case(trimmed(left.substr(slash + 1))));
    if (is_skipped_key(key)) return;
    const bool is_region = lower_case(name).starts_with("bad");
    const bool of_beam = name.empty() && std::ranges::count(beam_keys(), key) > 0;
    const Texts& known = is_region ? region_keys() : panel_keys();
    if (!of_beam && std::ranges::count(known, key) == 0) {
      refuse(fmt::format(
          "\"{}\" is not a key that fourfold reads{}.\n{}", key,
          is_region ? " in a bad region" : "",
          advice_on_spelling(key, known, "Remove it; docs/emc-files.md lists the keys.")));
    }
    if (panels.size() + regions.size() > most_geom_sections)
      refuse(
          fmt::format("there are over {} panels and bad regions.\nJoin some.", most_geom_sections));
    GeomSection& section = section_for(name, is_region, of_beam);
    // The two give one thing, so the later replaces the earlier.
    if (key.starts_with("adu_per_"))
      section.lines.erase(key == "adu_per_ev" ? "adu_per_photon" : "adu_per_ev");
    section.lines[key].push_back({value, number});
    if (&section == &defaults && key != "clen" && !idle_default) idle_default = {key, number};
  }

  GeomSection& section_for(const std::string& name, bool is_region, bool of_beam) {
    if (name.empty()) return of_beam ? beam : defaults;
    std::vector<GeomSection>& all = is_region ? regions : panels;
    const auto known = std::ranges::find(all, name, &GeomSection::name);
    if (known != all.end()) return *known;
    all.push_back({beam.file, name});
    if (is_region) return all.back();
    all.back().lines = defaults.lines;
    idle_default.reset();
    return all.back();
  }
};

void warn_of_idle_masks(Geom& geom) {
  for (const GeomPanel& panel : geom.panels) {
    for (const BitMask& mask : panel.masks) {
      if (mask.good_bits != 0 || mask.bad_bits != 0) continue;
      const std::string warning = fmt::format(
          "{}: the mask {} has neither good nor bad bits, and masks nothing; add them, as in "
          "mask_bad = 0xffff or mask1_badbits = 0xffff",
          geom.name, mask.dataset);
      if (std::ranges::count(geom.warnings, warning) == 0) geom.warnings.push_back(warning);
    }
  }
}

}  // namespace

Geom read_geom(const Path& path) {
  GeomLines lines(path);
  Geom geom{path, {}, {}, {}, {}, {}, {}};
  for (GeomSection& section : lines.panels) {
    // Since CrystFEL 0.11, clen is the whole detector's, and may follow the panels.
    if (lines.defaults.has("clen")) section.lines.try_emplace("clen", lines.defaults.lines["clen"]);
    geom.panels.push_back(panel_of(section));
  }
  if (geom.panels.empty())
    throw InputError(
        fmt::format("{} has no panels.\nName one, with lines such as p0/min_fs = 0.", geom.name));
  if (lines.idle_default) {
    geom.warnings.push_back(fmt::format(
        "{}, line {}: {} has no effect, as in CrystFEL; a default must stand above the panels",
        geom.name, lines.idle_default->second, lines.idle_default->first));
  }
  warn_of_idle_masks(geom);
  for (const GeomSection& section : lines.regions)
    geom.bad_regions.push_back(region_of(section, geom.panels));
  const GeomSection& beam = lines.beam;
  if (beam.has("wavelength")) geom.wavelength = beam.length("wavelength", 1);
  if (beam.has("photon_energy")) {
    if (geom.wavelength) beam.refuse("photon_energy", "either that or the wavelength");
    geom.energy = beam.stated("photon_energy", {{"ev", 1}, {"kev", 1e3}}, 1);
    geom.energy->unit *= beam.number_or("photon_energy_scale", 1);
  }
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::string key = axis == 0 ? "detector_shift_x" : "detector_shift_y";
    if (beam.has(key)) geom.shift.at(axis) = beam.length(key, 1);
  }
  return geom;
}

}  // namespace ff::emc
