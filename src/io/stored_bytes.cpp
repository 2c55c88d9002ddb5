#include "src/io/stored_bytes.hpp"

#include <fmt/format.h>

#include <fstream>

namespace ff::io {
namespace {

class FileBytes final : public StoredBytes {
 public:
  explicit FileBytes(const Path& path)
      : StoredBytes(path.string(), static_cast<Index>(file_size(path))) {}

  [[nodiscard]] Reader reader() const override {
    const auto file = std::make_shared<std::ifstream>(name(), std::ios::binary);
    return [this, file](Range range, char* to) {
      if (!file->seekg(range.begin).read(to, range.size()))
        throw InputError(fmt::format("cannot read all of {}.\nCopy it again.", name()));
    };
  }
};

}  // namespace

std::string StoredBytes::part(Range range) const {
  range.end = std::min(range.end, size());
  if (range.empty()) return {};
  std::string bytes(range.size(), '\0');
  reader()(range, bytes.data());
  return bytes;
}

Bytes file_bytes(const Path& path) {
  return std::make_shared<FileBytes>(path);
}

void refuse_damaged_bytes(const std::string& name, const std::string& cause) {
  throw InputError(
      fmt::format("{} is truncated or damaged ({}).\nCopy or save it again.", name, cause));
}

}  // namespace ff::io
