#include "src/io/tiff/tiff_series.hpp"

#include <fmt/format.h>

#include "src/core/arrays/rearranged.hpp"
#include "src/io/tiff/tiff.hpp"

namespace ff::io {
namespace {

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

std::set<Path> tiff_files(const Path& name) {
  std::set<Path> files = files_named(name, {".tif", ".tiff"});
  if (!files.empty()) return files;
  throw InputError(
      fmt::format("{} {} no TIFF files.\nName a file, or a folder or a pattern of .tif files.",
                  name.string(), is_directory(name) ? "is a folder with" : "matches"));
}

Source open_tiff_series(const std::string& name, const std::set<Path>& files) {
  return open_tiff_list(name, in_order(name, files));
}

Source open_tiff_list(const std::string& name, std::vector<Path> files) {
  return std::make_shared<TiffSeries>(name, std::move(files));
}

}  // namespace ff::io
