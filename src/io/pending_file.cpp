#include "src/io/pending_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

namespace ff::io {

PendingFile::PendingFile(Path destination, Index tag)
    : destination_(std::move(destination)),
      temporary_(fmt::format("{}.{:x}.partial", destination_.string(), tag)) {}

PendingFile::~PendingFile() {
  std::error_code ignored;
  if (!kept_) remove(temporary_, ignored);
}

void PendingFile::check(bool overwrite, std::string_view instead) const {
  const std::string name = destination_.string();
  std::error_code ignored;
  refuse_input_as_output(destination_);
  if (exists(destination_, ignored) && !is_regular_file(destination_, ignored)) {
    throw InputError(
        fmt::format("{} is a folder or a device.\nGive the output a file's name.", name));
  }
  if (exists(destination_, ignored) && !overwrite) {
    throw InputError(fmt::format("{} exists.\n{}, or replace it with --overwrite.", name, instead));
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

void PendingFile::become(Path kept) {
  temporary_ = std::move(kept);
  kept_ = true;
}

void PendingFile::remove_leftovers() const {
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(absolute(destination_).parent_path(), ignored)) {
    const Path& file = entry.path();
    const std::string tag = file.stem().extension();
    if (file.extension() == ".partial" && file.stem().stem() == destination_.filename() &&
        !tag.empty() && tag.find_first_not_of("0123456789abcdef", 1) == std::string::npos)
      remove(file, ignored);
  }
}

void PendingFile::commit() const {
  rename(temporary_, destination_);
}

void refuse_input_as_output(const Path& file) {
  std::error_code ignored;
  if (!exists(file, ignored)) return;
  for (const Path& input : input_log().files) {
    if (!equivalent(input, file, ignored)) continue;
    throw InputError(fmt::format(
        "{} is an input of this job, and is never replaced.\nChoose another output name.",
        file.string()));
  }
}

void sync_folder_of(const Path& file) {
  const int folder = open(absolute(file).parent_path().c_str(), O_RDONLY);
  fsync(folder);
  close(folder);
}

void refuse_write(const Path& path, const std::string& cause) {
  throw InputError(fmt::format("cannot write {}: {}.\nCheck the disk's free space and your quota.",
                               path.string(), cause));
}

}  // namespace ff::io
