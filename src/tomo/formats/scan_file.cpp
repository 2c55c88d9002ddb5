#include "src/tomo/formats/scan_file.hpp"

#include <fmt/ranges.h>

#include <set>

#include "src/io/open_array.hpp"
#include "src/io/text/text_table.hpp"
#include "src/io/text/text_titles.hpp"
#include "src/io/tiff/tiff_series.hpp"
#include "src/tomo/formats/scan_formats.hpp"

namespace ff::tomo {
namespace {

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
  if (entries.empty()) return std::nullopt;
  if (entries.size() == 1) return open_nxtomo(file, entries[0], options);
  throw InputError(fmt::format("{0} holds {1} NXtomo scans ({2}).\nName one, as {0}:{3}.",
                               name.file.string(), entries.size(), fmt::join(entries, ", "),
                               entries[0]));
}

Scan open_any_scan(const std::string& name, const ScanOptions& options) {
  const io::ArrayName parts(name);
  if (io::names_many_files(parts.file)) return open_tiff_folder(name, options);
  require_file(parts.file);
  const bool hdf5 = io::is_hdf5(parts.file);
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
  return is_data_exchange(opened, "/exchange") || !nxtomo_entries(opened).empty();
}

Source open_angles(const std::string& name) {
  Source list = io::open_array(name, {"/angles"});
  // Angles a degree apart count too.
  const std::set<std::string> angle_words{"angle", "angles", "deg",      "degrees", "omega",
                                          "phi",   "rot",    "rotation", "theta",   "tilt"};
  const std::vector<std::string> titles = io::column_titles(list->info().title);
  const bool first_is_angle =
      titles.size() > 1 &&
      std::ranges::any_of(lower_words(titles[0]),
                          [&](const std::string& word) { return angle_words.contains(word); });
  return first_is_angle ? list : io::without_numbering(list);
}

Source open_volume(const std::string& name) {
  return as_volume(io::open_array(name, {"/volume", "/truth"}));
}

void check_voxels(const Log& log, const ArraySource& volume, const Geometry& geometry) {
  const std::vector<double> stored = io::list_attribute(volume, "voxel_size");
  const Vector3 used = geometry.voxel;
  if (stored.size() != 3 ||
      length(Vector3{stored[2], stored[1], stored[0]} - used) < 1e-4 * length(used))
    return;
  log.warn("{} has voxels of {:g}, but is taken to have {:g},{:g},{:g}; --voxel sets them",
           volume.name(), fmt::join(stored, ","), used.z, used.y, used.x);
}

}  // namespace ff::tomo
