#include "src/io/tiff/tiff_series.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include "src/core/arrays/rearranged.hpp"
#include "src/io/tiff/tiff.hpp"

namespace ff::io {
namespace {

/// Warns where the first number that differs mostly rises by one, but not always.
void check_numbering(const std::string& name, const Family& family) {
  std::size_t field = 0;
  while (field + 1 < family[0].values.size() &&
         family[0].values[field] == family.back().values[field])
    ++field;
  std::vector<const NumberedName*> after_gaps;
  for (std::size_t i = 1; i < family.size(); ++i) {
    if (family[i].values == family[i - 1].values) {
      throw InputError(fmt::format("{} and {} have the same number.\nMove one of them away.",
                                   family[i - 1].path.string(), family[i].path.string()));
    }
    if (family[i].values[field] - family[i - 1].values[field] != 1)
      after_gaps.push_back(&family[i]);
  }
  if (after_gaps.empty() || 2 * after_gaps.size() >= family.size()) return;
  warn_once(fmt::format("the numbers in {} have {} gap(s), the first before {}; are files missing?",
                        name, after_gaps.size(), after_gaps[0]->name()));
}

std::vector<Path> in_order(const std::string& name, std::set<Path> files) {
  std::vector<Path> order;
  for (Family& family : families_among(files)) {
    std::sort(family.begin(), family.end(), [](const NumberedName& a, const NumberedName& b) {
      return std::tie(a.values, a.path) < std::tie(b.values, b.path);
    });
    check_numbering(name, family);
    for (const NumberedName& member : family) order.push_back(files.extract(member.path).value());
  }
  order.insert(order.end(), files.begin(), files.end());
  return order;
}

Source pages_of(const Path& file) {
  return section_of(open_tiff(file), 3, 0);
}

class TiffSeries final : public ArraySource {
 public:
  TiffSeries(const std::string& name, std::vector<Path> files) : files_(std::move(files)) {
    for (const Path& file : files_) require_file(file);
    info_ = pages_of(files_[0])->info();
    info_.name = name;
    // Where the first file is one page, so are the others, and none is opened before it is needed.
    for (const Path& file : files_)
      starts_.push_back(starts_.back() + (shape()[0] == 1 ? 1 : pages_of(file)->shape()[0]));
    info_.shape[0] = starts_.back();
  }

  void read_stored(const Box& box, Destination to) const override {
    for (Index page = box[0].begin; page < box[0].end;) {
      const Index number =
          std::upper_bound(starts_.begin(), starts_.end(), page) - starts_.begin() - 1;
      const Range pages{page, std::min(box[0].end, starts_[number + 1])};
      checked_file(number)->read({pages.shifted(-starts_[number]), box[1], box[2]}, to);
      std::visit([&](auto*& next) { next += pages.size() * box[1].size() * box[2].size(); }, to);
      page = pages.end;
    }
  }

 private:
  [[nodiscard]] Source checked_file(Index number) const {
    Source file = pages_of(files_[number]);
    const Shape expected{starts_[number + 1] - starts_[number], shape()[1], shape()[2]};
    if (file->shape() == expected && file->info().type == info_.type) return file;
    throw InputError(
        fmt::format("{} is {} {}, but going by {} it should be {} {}.\nMove it away, or name the "
                    "files by a pattern with *.",
                    files_[number].string(), describe_shape(file->shape()), file->info().type,
                    files_[0].filename().string(), describe_shape(expected), info_.type));
  }

  std::vector<Path> files_;
  std::vector<Index> starts_{0};  ///< each file's first page, and the end
};

}  // namespace

bool names_many_files(const Path& name) {
  std::error_code ignored;
  return is_directory(name, ignored) ||
         (name.filename().string().find_first_of("*?[") != std::string::npos &&
          !exists(name, ignored) && name.string().find(":/") == std::string::npos);
}

std::set<Path> tiff_files(const Path& name) {
  std::error_code failure;
  const bool whole = is_directory(name, failure);
  const Path folder = whole ? name : name.parent_path();
  const std::string pattern = whole ? "*" : name.filename().string();
  std::set<Path> files;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder.empty() ? "." : folder, failure)) {
    const Path file = entry.path().filename();
    const std::string extension = lower_case(file.extension().string());
    if ((extension == ".tif" || extension == ".tiff") &&
        fnmatch(pattern.c_str(), file.c_str(), FNM_PERIOD) == 0)
      files.insert(folder / file);
  }
  if (failure) {
    throw InputError(fmt::format("cannot read {}: {}.\nCheck the name and the permissions.",
                                 folder.string(), failure.message()));
  }
  if (!files.empty()) return files;
  throw InputError(
      fmt::format("{} {} no TIFF files.\nName a file, or a folder or a pattern of .tif files.",
                  name.string(), whole ? "is a folder with" : "matches"));
}

Source open_tiff_series(const std::string& name, const std::set<Path>& files) {
  return open_tiff_list(name, in_order(name, files));
}

Source open_tiff_list(const std::string& name, std::vector<Path> files) {
  return std::make_shared<TiffSeries>(name, std::move(files));
}

}  // namespace ff::io
