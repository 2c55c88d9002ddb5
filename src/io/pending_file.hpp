// Outputs appear under their names only when they are whole.
#pragma once

#include "src/io/array_source.hpp"

namespace ff::io {

/// A file that is written under a temporary name, which is removed unless it is committed.
class PendingFile {
 public:
  /// `tag` sets this job's temporary name apart from any other job's.
  PendingFile(Path destination, Index tag);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  [[nodiscard]] const Path& destination() const { return destination_; }
  [[nodiscard]] const Path& temporary() const { return temporary_; }

  /// Throws InputError where the destination is one of the inputs, exists and may not be replaced,
  /// or cannot be written.
  void check(bool overwrite) const;

  /// Throws InputError where its disk has less room than that.
  void require_room(Index bytes) const;

  void commit() const;

 private:
  Path destination_;
  Path temporary_;
};

/// Throws InputError for a write that has failed part-way.
[[noreturn]] void refuse_write(const Path& path, const std::string& cause);

}  // namespace ff::io
