#include "src/core/input_log.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

#include "src/core/run.hpp"

namespace ff {

std::optional<InputLog::Stamp> InputLog::stamp_of(const std::filesystem::path& file) {
  struct stat facts{};
  if (stat(file.c_str(), &facts) != 0) return std::nullopt;
  return Stamp{static_cast<std::int64_t>(facts.st_ino), facts.st_size, facts.st_mtim.tv_sec,
               facts.st_mtim.tv_nsec};
}

void InputLog::add(const std::filesystem::path& file) {
  if (!stamps_.contains(file)) stamps_[file] = stamp_of(file);
}

std::set<std::filesystem::path> InputLog::files() const {
  std::set<std::filesystem::path> all;
  for (const auto& [file, stamp] : stamps_) all.insert(all.end(), file);
  return all;
}

std::optional<std::filesystem::path> InputLog::changed() const {
  for (const auto& [file, then] : stamps_) {
    if (!then || settings.contains(file)) continue;
    if (stamp_of(file).value_or(*then) != *then) return file;
  }
  return std::nullopt;
}

void InputLog::aside(const std::function<void()>& read) {
  const std::shared_ptr<void> restore(
      nullptr, [this, kept = std::exchange(stamps_, {})](void*) { stamps_ = kept; });
  read();
}

void InputLog::clear() {
  stamps_.clear();
  settings.clear();
  numbered.clear();
}

InputLog& input_log() {
  return *Run::current().inputs;
}

void require_file(const Path& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw InputError(fmt::format("cannot read {}: {}.\nCheck the name and the permissions.",
                                 path.string(), std::strerror(errno)));
  }
  if (!is_regular_file(path)) {
    throw InputError(fmt::format("{} is {}.\nName a file.", path.string(),
                                 is_directory(path) ? "a folder" : "not a plain file"));
  }
  if (file_size(path) == 0) {
    throw InputError(fmt::format("{} is empty.\nCopy or write it again.", path.string()));
  }
  input_log().add(path);
}

}  // namespace ff
