#include "src/io/files/pending_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <regex>

#include "src/io/files/shared_file.hpp"

namespace ff::io {
namespace {

using std::filesystem::perms;

constexpr unsigned owner_shift = 32;

Path folder_holding(const Path& file) {
  return absolute(file).parent_path();
}

/// Returns once a renaming in that file's folder would outlast a power cut.
void sync_folder_of(const Path& file) {
  const int folder = open(folder_holding(file).c_str(), O_RDONLY);
  fsync(folder);
  close(folder);
}

/// Returns 0 or an error number. NFS and older Lustre lack the flag, and exFAT has no links.
int rename_if_free(const char* from, const char* to) {
  if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL && errno != ENOSYS) return errno;
  if (link(from, to) == 0) return unlink(from) == 0 ? 0 : errno;
  if (access(to, F_OK) == 0) return EEXIST;
  return rename(from, to) == 0 ? 0 : errno;
}

}  // namespace

PendingFile::PendingFile(Path destination, Index tag)
    : destination_(std::move(destination)),
      target_(target_of(destination_)),
      tag_(tag),
      temporary_(fmt::format("{}.{:x}.partial", target_.string(), tag)) {}

PendingFile::~PendingFile() {
  std::error_code ignored;
  if (!kept_) remove(temporary_, ignored);
}

void PendingFile::check(bool overwrite, std::string_view instead) const {
  const std::string name = destination_.string();
  std::error_code ignored;
  refuse_input_as_output(destination_);
  if (exists(target_, ignored) && !is_regular_file(target_, ignored)) {
    throw InputError(
        fmt::format("{} is a folder or a device.\nGive the output a file's name.", name));
  }
  if (exists(target_, ignored) && !overwrite) refuse_existing(destination_, instead);
  if (!std::ofstream(temporary_)) {
    throw InputError(
        fmt::format("cannot write {}: {}.\nChoose a folder that exists and that you may write in.",
                    target_.string(), std::strerror(errno)));
  }
  remove(temporary_);
}

void PendingFile::create() const {
  struct stat replaced{};
  const mode_t mode = stat(target_.c_str(), &replaced) == 0 ? replaced.st_mode | 0600 : 0666;
  const int file = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_TRUNC, mode & 0666);
  if (file < 0) refuse_write(destination_, std::strerror(errno));
  close(file);
}

void PendingFile::become(Path kept) {
  temporary_ = std::move(kept);
  kept_ = true;
}

Path PendingFile::tagged_name() const {
  return Path(target_).replace_extension(
      fmt::format("{:x}{}", static_cast<std::uint32_t>(tag_), target_.extension().string()));
}

void PendingFile::write_whole(const std::string& text, bool overwrite) const {
  create();
  if (!(std::ofstream(temporary_) << text << std::flush))
    refuse_write(destination_, std::strerror(errno));
  commit(overwrite);
}

void PendingFile::commit(bool overwrite) const {
  SharedFile(temporary_, SharedFile::Mode::update).sync();
  std::error_code failure;
  if (const auto replaced = status(target_, failure); overwrite && exists(replaced))
    permissions(temporary_, replaced.permissions() & perms::all, failure);
  int error = 0;
  if (!overwrite) {
    error = rename_if_free(temporary_.c_str(), target_.c_str());
  } else if (rename(temporary_.c_str(), target_.c_str()) != 0) {
    error = errno;
  }
  if (error == EXDEV && kept_) {  // the parts of a checkpoint may lie beside a link
    const PendingFile copy(destination_, tag_);
    if (!copy_file(temporary_, copy.temporary_, failure))
      refuse_write(destination_, failure.message());
    return copy.commit(overwrite);
  }
  if (error == EEXIST && rename_if_free(temporary_.c_str(), tagged_name().c_str()) == 0) {
    sync_folder_of(target_);
    throw InputError(
        fmt::format("{} has appeared since the job began, and stays as it is.\nThis job's file is "
                    "whole, as {}; rename it.",
                    destination_.string(), tagged_name().string()));
  }
  if (error != 0) refuse_write(destination_, std::strerror(error));
  sync_folder_of(target_);
}

Path target_of(const Path& name) {
  constexpr int most_links = 40;
  Path target = name;
  std::error_code ignored;
  for (int links = 0; links < most_links; ++links) {
    if (!is_symlink(target, ignored)) return target;
    target = target.parent_path() / read_symlink(target);
  }
  throw InputError(fmt::format("{} is a link that leads in a circle.\nRemove it.", name.string()));
}

Index owned_tag(Index tag, const Path& result) {
  std::error_code ignored;
  const std::string name = weakly_canonical(absolute(target_of(result)), ignored);
  constexpr std::uint64_t owners = (1U << 31U) - 1;
  const std::uint64_t owner = 1 + checksum(0, name.data(), std::ssize(name)) % owners;
  return static_cast<Index>(owner << owner_shift) + tag;
}

void remove_leftovers(const std::vector<Path>& destinations, Index tag) {
  std::map<Path, std::set<std::string>> names_by_folder;
  for (const Path& destination : destinations) {
    const Path target = target_of(destination);
    names_by_folder[folder_holding(target)].insert(target.filename());
  }
  // MPI-IO names files of its own after the one that it writes.
  const std::regex temporary(R"((.+)\.([0-9a-f]{1,16})\.partial([.-].*)?)");
  const std::uint64_t own = static_cast<std::uint64_t>(tag) >> owner_shift;
  std::error_code ignored;
  for (const auto& [folder, names] : names_by_folder) {
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
      const std::string name = entry.path().filename();
      std::smatch parts;
      if (name.find(".partial") == std::string::npos || !std::regex_match(name, parts, temporary) ||
          !names.contains(parts[1]))
        continue;
      const std::uint64_t owner = std::stoull(parts[2], nullptr, 16) >> owner_shift;
      if (own == 0 || owner == 0 || owner == own) remove(entry.path(), ignored);
    }
  }
}

void require_room(const std::vector<std::pair<Path, Index>>& files) {
  std::map<dev_t, std::pair<Path, Index>> disks;  // each with its first file, and all their bytes
  for (const auto& [file, bytes] : files) {
    struct stat folder{};
    if (stat(folder_holding(target_of(file)).c_str(), &folder) != 0) continue;
    disks.try_emplace(folder.st_dev, file, 0).first->second.second += bytes;
  }
  for (const auto& [disk, need] : disks) {
    const auto& [file, bytes] = need;
    std::error_code unknown;
    const std::uintmax_t room = space(folder_holding(target_of(file)), unknown).available;
    if (unknown || room >= static_cast<std::uintmax_t>(bytes)) continue;
    throw InputError(
        fmt::format("{} needs {} MB, but its disk has {} MB free.\nMake room, or write elsewhere.",
                    file.string(), ceil_div(bytes, 1000000), room / 1000000));
  }
}

void refuse_input_as_output(const Path& file) {
  std::error_code ignored;
  if (!exists(file, ignored)) return;
  for (const Path& input : input_log().files()) {
    if (!equivalent(input, file, ignored)) continue;
    throw InputError(fmt::format(
        "{} is an input of this job, and is never replaced.\nChoose another output name.",
        file.string()));
  }
}

void refuse_existing(const Path& file, std::string_view instead) {
  throw InputError(
      fmt::format("{} exists.\n{}, or replace it with --overwrite.", file.string(), instead));
}

void refuse_write(const Path& path, const std::string& cause) {
  throw InputError(fmt::format("cannot write {}: {}.\nCheck the disk's free space and your quota.",
                               path.string(), cause));
}

}  // namespace ff::io
