#include "src/io/pending_file.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>

namespace ff::io {

PendingFile::PendingFile(Path destination, Index tag)
    : destination_(std::move(destination)),
      temporary_(fmt::format("{}.{:x}.partial", destination_.string(), tag)) {}

PendingFile::~PendingFile() {
  std::error_code ignored;
  remove(temporary_, ignored);
}

void PendingFile::check(bool overwrite) const {
  const std::string name = destination_.string();
  std::error_code ignored;
  for (const Path& input : input_log().files) {
    if (!equivalent(input, destination_, ignored)) continue;
    throw InputError(fmt::format(
        "{} is an input of this job, and is never replaced.\nChoose another output name.", name));
  }
  if (exists(destination_, ignored) && !is_regular_file(destination_, ignored)) {
    throw InputError(
        fmt::format("{} is a folder or a device.\nGive the output a file's name.", name));
  }
  if (exists(destination_, ignored) && !overwrite) {
    throw InputError(
        fmt::format("{} exists.\nChoose another name, or replace it with --overwrite.", name));
  }
  if (!std::ofstream(temporary_)) {
    throw InputError(
        fmt::format("cannot write {}: {}.\nChoose a folder that exists and that you "
                    "may write in.",
                    name, std::strerror(errno)));
  }
  remove(temporary_);
}

void PendingFile::require_room(Index bytes) const {
  std::error_code unknown;
  const std::uintmax_t room = space(absolute(temporary_).parent_path(), unknown).available;
  if (unknown || room >= static_cast<std::uintmax_t>(bytes)) return;
  throw InputError(
      fmt::format("{} needs {} MB, but its disk has {} MB free.\nMake room, or write "
                  "elsewhere.",
                  destination_.string(), ceil_div(bytes, 1000000), room / 1000000));
}

void PendingFile::commit() const {
  rename(temporary_, destination_);
}

void refuse_write(const Path& path, const std::string& cause) {
  throw InputError(fmt::format("cannot write {}: {}.\nCheck the disk's free space and your quota.",
                               path.string(), cause));
}

}  // namespace ff::io
