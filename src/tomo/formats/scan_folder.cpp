// Which file a scan's folder stands for.
#include <fmt/ranges.h>
#include <unistd.h>

#include "src/tomo/formats/scan_formats.hpp"

namespace ff::tomo {
namespace {

/// SkyScan's reconstruction copies the log, under a name that ends in _rec.
bool is_scanner_header(const Path& file) {
  const std::string extension = lower_case(file.extension());
  if (extension != ".log")
    return extension == ".xtekct" || extension == ".pca" || extension == ".txrm";
  return !lower_case(file.stem()).ends_with("_rec") && access(file.c_str(), R_OK) == 0 &&
         is_skyscan_log(file);
}

}  // namespace

std::optional<Path> scan_file_in(const Path& folder) {
  // Files of these kinds are also exports and single frames, so they count only without others.
  const std::set<std::string> lesser_kinds{".ali", ".mrc", ".nx", ".nxs", ".st", ".xrm"};
  std::set<std::string> headers;
  std::set<std::string> lesser;
  bool has_tiffs = false;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    const std::string extension = lower_case(entry.path().extension());
    if (name.starts_with('.') || !entry.is_regular_file(ignored)) continue;
    if (is_scanner_header(entry.path())) headers.insert(name);
    if (lesser_kinds.contains(extension)) lesser.insert(name);
    has_tiffs = has_tiffs || extension == ".tif" || extension == ".tiff";
  }
  if (headers.empty() && !has_tiffs) headers = lesser;
  if (headers.empty()) return std::nullopt;
  Path first = folder / *headers.begin();
  if (headers.size() == 1) return first;
  constexpr std::size_t most_listed = 8;
  Texts listed(headers.begin(), headers.end());
  if (listed.size() > most_listed) {
    listed.resize(most_listed);
    listed.emplace_back("...");
  }
  throw InputError(fmt::format("{} holds {} scans ({}).\nName one, such as {}.", folder.string(),
                               headers.size(), fmt::join(listed, ", "), first.string()));
}

}  // namespace ff::tomo
