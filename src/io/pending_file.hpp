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
  /// or cannot be written. `instead` says how to avoid a file that exists.
  void check(bool overwrite, std::string_view instead = "Choose another name") const;

  /// Throws InputError where its disk has less room than that.
  void require_room(Index bytes) const;

  /// From now on it is that file, which is never removed.
  void become(Path kept);

  /// Removes the temporary files that killed jobs have left for this destination.
  void remove_leftovers() const;

  void commit() const;

 private:
  Path destination_;
  Path temporary_;
  bool kept_ = false;
};

/// Throws InputError where the file is one that the job reads.
void refuse_input_as_output(const Path& file);

/// Returns once a renaming in that file's folder would outlast a power cut.
void sync_folder_of(const Path& file);

/// Throws InputError for a write that has failed part-way.
[[noreturn]] void refuse_write(const Path& path, const std::string& cause);

}  // namespace ff::io
