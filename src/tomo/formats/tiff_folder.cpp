// A folder with a TIFF file per view, where flats and darks are told apart by their names.
#include <fmt/format.h>

#include <map>

#include "src/io/open_array.hpp"
#include "src/io/tiff/tiff_series.hpp"
#include "src/tomo/formats/scan_formats.hpp"

namespace ff::tomo {
namespace {

/// The `usual` words are the sample's, and say nothing.
FrameKind kind_of(const Path& file, const Texts& usual) {
  using Words = std::set<std::string>;
  const Words dark_words{"dark", "darks", "darkfield", "darkend", "dc", "df", "di"};
  const Words flat_words{"air",    "bright", "brightfield", "ff",        "flat",     "flatfield",
                         "flats",  "io",     "ob",          "open",      "openbeam", "ref",
                         "refhst", "white",  "whites",      "whitefield"};
  FrameKind kind = FrameKind::other;
  for (const std::string& word : lower_words(file.stem().string())) {
    if (std::ranges::count(usual, word) > 0) continue;
    if (dark_words.contains(word)) return FrameKind::dark;
    if (flat_words.contains(word)) kind = FrameKind::flat;
  }
  return kind;
}

/// Names like s1_000 and s2_000 differ only in their numbers, but may be two scans.
void check_counter(const std::string& name, const io::Family& views) {
  std::map<std::vector<long double>, std::set<long double>> counters;
  for (const io::NumberedName& view : views)
    counters[{view.values.begin(), view.values.end() - 1}].insert(view.values.back());
  const std::set<long double>& first = counters.begin()->second;
  const std::set<long double>& last = counters.rbegin()->second;
  if (counters.size() == 1 || first.size() == 1 || *first.begin() != *last.begin()) return;
  warn_once(
      fmt::format("the last number in the names of {} starts {} times; all are read as one scan, "
                  "and a pattern with * picks one",
                  name, counters.size()));
}

/// The largest family, unless that is flats or darks and another is not much smaller.
std::set<Path> views_among(const std::string& name, const std::set<Path>& files) {
  std::vector<io::Family> families = io::families_among(files);
  if (families.empty()) {
    if (files.size() == 1) return files;
    throw InputError(
        fmt::format("the TIFF files of {} have no numbers to put them in order.\nNumber them, or "
                    "name one stack.",
                    name));
  }
  const io::Family largest = families[0];
  std::erase_if(families, [&](const io::Family& family) {
    return 4 * family.size() < largest.size() || kind_of(family[0].path, {}) != FrameKind::other;
  });
  if (families.size() > 1 && 2 * families[1].size() >= families[0].size()) {
    throw InputError(fmt::format(
        "{} holds {} files like {} and {} like {}.\nName the views by a pattern in quotes, such as "
        "'{}'.",
        name, families[0].size(), families[0][0].name(), families[1].size(), families[1][0].name(),
        (families[0][0].path.parent_path() /
         (families[0][0].name().substr(0, families[0][0].words[0].size()) + "[0-9]*"))
            .string()));
  }
  const io::Family& chosen = families.empty() ? largest : families[0];
  check_counter(name, chosen);
  std::set<Path> views;
  for (const io::NumberedName& member : chosen) views.insert(member.path);
  return views;
}

}  // namespace

Source open_frames(const std::string& name, FrameKind kind) {
  if (!io::names_many_files(io::ArrayName(name).file)) return io::open_array(name);
  std::set<Path> files = io::tiff_files(name);
  if (std::erase_if(files, [&](const Path& file) { return kind_of(file, {}) != kind; }) == 0 ||
      files.empty())
    return io::open_array(name);
  return io::open_tiff_series(name, files);
}

Scan open_tiff_folder(const std::string& name, const ScanOptions& options) {
  const std::set<Path> files = io::tiff_files(name);
  const std::set<Path> views = views_among(name, files);
  const Texts usual = lower_words(views.begin()->stem().string());
  std::map<FrameKind, std::set<Path>> others;
  for (const Path& file : files) {
    if (!views.contains(file)) others[kind_of(file, usual)].insert(file);
  }
  if (const std::set<Path>& unused = others[FrameKind::other]; !unused.empty()) {
    warn_once(fmt::format(
        "{} TIFF file(s) of {}, such as {}, are not named like its views and are left out",
        unused.size(), name, unused.begin()->filename().string()));
  }
  Scan scan;
  scan.format =
      fmt::format("{} TIFF file(s) like {}", views.size(), views.begin()->filename().string());
  scan.projections = as_projections(io::open_tiff_series(name, views), options.axes);
  const auto frames = [&](FrameKind kind, const std::string& label) -> Source {
    if (others[kind].empty()) return nullptr;
    scan.format += fmt::format(", {} like {}", label, others[kind].begin()->filename().string());
    return as_frames(
        io::open_tiff_series(fmt::format("the stack of {} in {}", label, name), others[kind]),
        *scan.projections, options.axes);
  };
  scan.flats = frames(FrameKind::flat, "flats");
  scan.darks = frames(FrameKind::dark, "darks");
  return scan;
}

}  // namespace ff::tomo
