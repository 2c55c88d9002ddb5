#include "src/tomo/formats/scan_file.hpp"

#include <fmt/ranges.h>

#include <set>

#include "src/io/open_array.hpp"
#include "src/io/raw/mrc.hpp"
#include "src/io/text/text_table.hpp"
#include "src/io/text/text_titles.hpp"
#include "src/io/tiff/tiff_series.hpp"
#include "src/tomo/formats/nexus.hpp"
#include "src/tomo/formats/scan_formats.hpp"

namespace ff::tomo {
namespace {

using ScannerReader = Scan (*)(const Path&, const ScanOptions&);

/// Null for any other file.
ScannerReader scanner_reader(const Path& file) {
  const std::string extension = lower_case(file.extension());
  if (extension == ".xtekct") return open_nikon;
  if (extension == ".pca") return open_waygate;
  if (extension == ".txrm" || extension == ".xrm") return open_zeiss;
  return extension == ".log" && is_skyscan_log(file) ? open_skyscan : nullptr;
}

/// `group` is the user's choice of a group with frames, or of an entry; or empty.
std::optional<Scan> open_keyed_scan(const io::Hdf5File& file, const std::string& group,
                                    const ScanOptions& options) {
  Texts groups{group};
  if (!file.has(group + "/data") || !file.shape_of(group + "/data")) {
    groups = keyed_groups(file);
    std::erase_if(groups,
                  [&](const std::string& other) { return !other.starts_with(group + "/"); });
  }
  if (groups.empty()) return std::nullopt;
  if (groups.size() > 1) {
    throw InputError(fmt::format("{0} holds {1} NeXus scans ({2}).\nName one, as {0}:{3}.",
                                 file.path().string(), groups.size(), fmt::join(groups, ", "),
                                 groups[0]));
  }
  std::ignore = file.open_dataset(groups[0] + "/data");  // names a linked file that is missing
  const std::optional<NexusLayout> layout = keyed_layout(file, groups[0], options);
  if (!layout) return std::nullopt;
  return open_nexus(file, *layout, options);
}

std::optional<Scan> open_instrument_file(const io::ArrayName& name, const ScanOptions& options) {
  const io::Hdf5File file(name.file);
  std::string group = name.dataset.empty() ? "/exchange" : name.dataset;
  if (group.ends_with('/')) group.pop_back();
  if (group.ends_with("/data")) group.resize(group.rfind('/'));
  if (is_data_exchange(file, group)) return open_data_exchange(file, group, options);

  std::vector<std::string> entries = nxtomo_entries(file);
  if (!name.dataset.empty()) {
    std::erase_if(entries, [&](const std::string& entry) {
      return group != entry && group != entry + "/data" && group != entry + "/instrument/detector";
    });
  }
  if (entries.empty() && !options.read_headers) return std::nullopt;
  if (entries.empty()) return open_keyed_scan(file, name.dataset.empty() ? "" : group, options);
  if (entries.size() == 1) return open_nexus(file, nxtomo_layout(entries[0]), options);
  throw InputError(fmt::format("{0} holds {1} NXtomo scans ({2}).\nName one, as {0}:{3}.",
                               name.file.string(), entries.size(), fmt::join(entries, ", "),
                               entries[0]));
}

Scan open_any_scan(const std::string& name, const ScanOptions& options) {
  const io::ArrayName parts(name);
  if (io::names_many_files(parts.file)) {
    const std::optional<Path> file = options.read_headers ? scan_file_in(parts.file) : std::nullopt;
    return file ? open_any_scan(*file, options) : open_tiff_folder(name, options);
  }
  require_file(parts.file);
  const bool hdf5 = io::is_hdf5(parts.file);
  if (!hdf5 && parts.dataset.empty()) {
    if (const ScannerReader open = scanner_reader(parts.file)) return open(parts.file, options);
    if (io::is_mrc(parts.file)) return open_tilt_series(parts.file, options);
  }
  std::optional<Scan> scan = hdf5 ? open_instrument_file(parts, options) : std::nullopt;
  if (!scan) scan = scan_of(io::open_array(name, {"/projections"}), options.axes);
  scan->records_cone = hdf5 && io::Hdf5File(parts.file).attribute("/vectors", "beam") == "cone";
  return *scan;
}

}  // namespace

Scan open_scan(const std::string& name, const ScanOptions& options) {
  Scan scan = open_any_scan(name, options);
  scan.name = name;
  return scan;
}

bool holds_scan(const Path& file) {
  const io::Hdf5File opened(file);
  return is_data_exchange(opened, "/exchange") || !nxtomo_entries(opened).empty() ||
         !keyed_groups(opened).empty();
}

bool is_scanner_file(const Path& file) {
  return scanner_reader(file) != nullptr;
}

Source open_angles(const std::string& name) {
  Source list = io::open_array(name, {"/angles"});
  // Angles a degree apart count too.
  const std::set<std::string> angle_words{"angle", "angles", "deg",      "degrees", "omega",
                                          "phi",   "rot",    "rotation", "theta",   "tilt"};
  const std::vector<std::string> titles = column_titles(list->info().title);
  const bool first_is_angle =
      titles.size() > 1 &&
      std::ranges::any_of(lower_words(titles[0]),
                          [&](const std::string& word) { return angle_words.contains(word); });
  return first_is_angle ? list : io::without_numbering(list);
}

Source open_volume(const std::string& name) {
  return as_volume(io::open_array(name, {"/volume", "/truth"}));
}

}  // namespace ff::tomo
