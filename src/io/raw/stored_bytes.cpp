#include "src/io/raw/stored_bytes.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace ff::io {
namespace {

class FileBytes final : public StoredBytes {
 public:
  explicit FileBytes(const Path& path)
      : StoredBytes(path.string(), static_cast<Index>(file_size(path))) {}

  [[nodiscard]] Reader reader() const override {
    std::FILE* const opened = std::fopen(name().c_str(), "rbe");
    if (opened == nullptr) {
      throw InputError(fmt::format("cannot open {}: {}.\nCheck that it is still there.", name(),
                                   std::strerror(errno)));
    }
    return [file = std::shared_ptr<std::FILE>(opened, std::fclose),
            read = descriptor_reader(fileno(opened), name())](Range range, char* to) {
      read(range, to);
    };
  }

  [[nodiscard]] bool serves_threads() const override { return true; }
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

StoredBytes::Reader descriptor_reader(int descriptor, std::string name) {
  return [descriptor, name = std::move(name)](Range range, char* to) {
    while (!range.empty()) {
      const ssize_t more = pread(descriptor, to, range.size(), range.begin);
      if (more <= 0) {
        throw InputError(fmt::format("cannot read all of {}: {}.\nCopy it again.", name,
                                     more < 0 ? std::strerror(errno) : "it ends too early"));
      }
      range.begin += more;
      to += more;
    }
  };
}

void refuse_damaged_bytes(const std::string& name, const std::string& cause) {
  throw InputError(
      fmt::format("{} is truncated or damaged ({}).\nCopy or save it again.", name, cause));
}

}  // namespace ff::io
