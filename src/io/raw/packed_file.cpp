#include "src/io/raw/packed_file.hpp"

#include <fmt/format.h>

#include <array>

#include "src/io/raw/stored_bytes.hpp"

namespace ff::io {
namespace {

/// The program that wrote the file; empty if none of them did.
std::string_view packer_of(const Path& path) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> signatures{
      {{"\x1F\x8B\x08", "gzip"},
       {"BZh91AY&SY", "bzip2"},
       {"\xFD\x37zXZ", "xz"},
       {"\x28\xB5\x2F\xFD", "zstd"}}};
  std::string start = file_bytes(path)->part({0, 10});
  if (start.starts_with("BZh") && start.size() > 3) start[3] = '9';  // the level may be any
  for (const auto& [signature, program] : signatures) {
    if (start.starts_with(signature)) return program;
  }
  return {};
}

}  // namespace

bool is_packed(const Path& path) {
  return !packer_of(path).empty();
}

void refuse_if_packed(const Path& path) {
  const std::string_view program = packer_of(path);
  if (program.empty()) return;
  throw InputError(fmt::format("{0} is compressed with {1}.\nUnpack it first, with `{1} -d`.",
                               path.string(), program));
}

}  // namespace ff::io
