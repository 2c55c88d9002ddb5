// Keeps two jobs from working on the same files.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// An empty file that is locked while this lives, and then removed. The system frees the lock of a
/// process that is killed. Where the file cannot be made, or its file system has no locks, it keeps
/// nobody out.
class LockFile {
 public:
  explicit LockFile(Path path);
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile();

  [[nodiscard]] bool held() const { return held_; }
  [[nodiscard]] bool held_by_another() const { return held_by_another_; }

 private:
  Path path_;
  int descriptor_ = -1;
  bool held_ = false;
  bool held_by_another_ = false;
};

}  // namespace ff::io
