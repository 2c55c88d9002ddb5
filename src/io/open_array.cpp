#include "src/io/open_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/raw/cfl.hpp"
#include "src/io/raw/mat_file.hpp"
#include "src/io/raw/mrc.hpp"
#include "src/io/raw/npy.hpp"
#include "src/io/raw/npz.hpp"
#include "src/io/raw/packed_file.hpp"
#include "src/io/raw/pfm.hpp"
#include "src/io/text/text_table.hpp"
#include "src/io/tiff/tiff.hpp"
#include "src/io/tiff/tiff_series.hpp"

namespace ff::io {
namespace {

[[noreturn]] void refuse_unnamed(const Path& file, std::vector<std::string> names,
                                 const std::string& kind) {
  const std::size_t count = names.size();
  constexpr std::size_t most_listed = 8;
  if (count > most_listed) {
    names.resize(most_listed);
    names.emplace_back("...");
  }
  throw InputError(fmt::format(
      "{0} holds {1} {4} ({2}).\nName one after a colon, as in {0}:{3}. `fourfold info FILE` "
      "says what a file is.",
      file.string(), count, fmt::join(names, ", "), count == 0 ? "/data" : names[0], kind));
}

Source open_unnamed_dataset(const Hdf5File& file, const std::vector<std::string>& usual) {
  for (const std::string& dataset : usual) {
    if (file.has(dataset)) return file.array(dataset);
  }
  const std::vector<std::string> names = file.datasets_by_size();
  if (names.size() == 1) return file.array(names[0]);
  refuse_unnamed(file.path(), names, "datasets");
}

Source open_among(const std::vector<NamedArray>& arrays, const ArrayName& name,
                  const std::vector<std::string>& usual) {
  for (const std::string& wanted : name.dataset.empty() ? usual : std::vector{name.dataset}) {
    const auto found = std::ranges::find(arrays, wanted, &NamedArray::name);
    if (found != arrays.end()) return found->open();
  }
  if (name.dataset.empty() && arrays.size() == 1) return arrays[0].open();
  std::vector<std::string> names(arrays.size());
  std::ranges::transform(arrays, names.begin(), &NamedArray::name);
  refuse_unnamed(name.file, names,
                 name.dataset.empty() ? "arrays" : "array(s), but no " + name.dataset);
}

/// Enough to tell every format.
std::string first_bytes(const Path& path) {
  return file_bytes(path)->part({0, mat_header_bytes});
}

bool is_npy_signature(std::string_view start) {
  return start.starts_with("\x93NUM");
}

Source open_all_tiffs(const std::string& name) {
  const std::set<Path> files = tiff_files(name);
  const std::vector<Family> families = families_among(files);
  if (!families.empty() && families[0].size() < files.size()) {
    warn_once(fmt::format("all {} TIFF files of {} are read, though only {} are named like {}",
                          files.size(), name, families[0].size(), families[0][0].name()));
  }
  return open_tiff_series(name, files);
}

}  // namespace

ArrayName::ArrayName(const std::string& name) : file(name) {
  std::error_code ignored;
  const bool bart = file.extension() == ".hdr" || file.extension() == ".cfl";
  const std::string stem = bart ? Path(file).replace_extension().string() : name;
  const bool has_data = exists(Path(stem + ".cfl"), ignored);
  const bool has_header = exists(Path(stem + ".hdr"), ignored);
  if ((bart || !is_regular_file(file, ignored)) && (has_data || has_header)) {
    file = stem + (has_data ? ".cfl" : ".hdr");
    return;
  }
  const std::size_t colon = name.rfind(":/");
  if (colon == std::string::npos || exists(file, ignored)) return;
  file = name.substr(0, colon);
  dataset = name.substr(colon + 1);
}

Source open_array(const std::string& name, const std::vector<std::string>& usual) {
  const ArrayName parts(name);
  if (names_many_files(parts.file)) return open_all_tiffs(name);
  require_file(parts.file);
  if (parts.file.extension() == ".cfl" || parts.file.extension() == ".hdr")
    return open_cfl(parts.file);
  refuse_if_packed(parts.file);
  if (const std::vector<NamedArray> arrays = named_arrays(parts.file); !arrays.empty())
    return open_among(arrays, parts, usual);
  if (!parts.dataset.empty()) return Hdf5File(parts.file).array(parts.dataset);
  if (is_hdf5(parts.file)) return open_unnamed_dataset(Hdf5File(parts.file), usual);

  const std::string start = first_bytes(parts.file);
  if (is_npy_signature(start)) return open_npy(file_bytes(parts.file));
  if (is_tiff_signature(start.substr(0, 4))) return open_tiff(parts.file);
  if (is_pfm_signature(start)) return open_pfm(parts.file);
  if (is_mrc(parts.file)) return open_mrc(parts.file).array;
  return open_text_table(parts.file);
}

bool is_array_file(const Path& path) {
  const std::string start = first_bytes(path);
  return is_npy_signature(start) || is_zip_signature(start) || is_mat_signature(start) ||
         is_tiff_signature(start.substr(0, 4)) || is_packed(path) || is_mrc(path);
}

std::vector<NamedArray> named_arrays(const Path& path) {
  const std::string start = first_bytes(path);
  if (is_zip_signature(start)) return npz_arrays(path);
  return is_mat_signature(start) ? mat_arrays(path) : std::vector<NamedArray>();
}

std::optional<ArrayName> hdf5_name_of(const ArraySource& array) {
  ArrayName parts(array.name());
  if (parts.dataset.empty() || !is_hdf5(parts.file)) return std::nullopt;
  return parts;
}

}  // namespace ff::io
