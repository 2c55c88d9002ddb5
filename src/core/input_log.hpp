#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace ff {

using Path = std::filesystem::path;

/// The files that a run reads. Readers find it through the run's scope, so that no file behind a
/// link or a virtual dataset escapes it.
class InputLog {
 public:
  /// Call it before the file is opened for reading. No output may replace such a file.
  void add(const std::filesystem::path& file);

  [[nodiscard]] std::set<std::filesystem::path> files() const;

  /// Returns a file that has been written or replaced since it was added, if any. Settings files do
  /// not count, as they are read once; nor does a file that was moved away, as it cannot be opened
  /// again.
  [[nodiscard]] std::optional<std::filesystem::path> changed() const;

  /// Calls `read` without logging the files that it opens.
  void aside(const std::function<void()>& read);

  /// Forgets all files, before the process's next job.
  void clear();

  std::set<std::filesystem::path> settings;  ///< the files that only set options
  std::set<std::filesystem::path> numbered;  ///< those that a virtual dataset's pattern found

 private:
  /// The inode, the size, and the seconds and nanoseconds of the last change.
  using Stamp = std::array<std::int64_t, 4>;

  static std::optional<Stamp> stamp_of(const std::filesystem::path& file);

  std::map<std::filesystem::path, std::optional<Stamp>> stamps_;
};

/// The input log of this thread's Run.
InputLog& input_log();

/// Throws InputError unless the path is a file that can be read and has content. Logs it.
void require_file(const Path& path);

}  // namespace ff
