// Outputs appear under their names only when they are whole and on the disk.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// A file that is written under a temporary name, which is removed unless it is committed. Where
/// the destination is a link, both names lie where that leads.
class PendingFile {
 public:
  /// `tag` sets this job's temporary name apart from any other job's.
  PendingFile(Path destination, Index tag);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  [[nodiscard]] const Path& destination() const { return destination_; }
  [[nodiscard]] const Path& target() const { return target_; }
  [[nodiscard]] const Path& temporary() const { return temporary_; }

  /// Throws InputError where the destination is one of the inputs, exists and may not be replaced,
  /// or cannot be written. `instead` says how to avoid a file that exists.
  void check(bool overwrite, std::string_view instead = "Choose another name") const;

  /// Makes the temporary file, empty, and open to no more readers than the file that it replaces.
  void create() const;

  /// Uses `kept` as the temporary file from here on, and never removes it.
  void become(Path kept);

  /// Renames the file to its destination, with the permissions of the file that it replaces. If a
  /// file there may not be replaced, this one takes another name, which the InputError gives.
  void commit(bool overwrite) const;

  /// Creates the file with that text, and commits it.
  void write_whole(const std::string& text, bool overwrite) const;

 private:
  [[nodiscard]] Path tagged_name() const;

  Path destination_;
  Path target_;
  Index tag_;
  Path temporary_;
  bool kept_ = false;
};

/// Where a chain of links ends, whether or not a file is there.
Path target_of(const Path& name);

/// Extends a job's 32-bit tag by a mark of its owner, which all jobs that make that result share.
Index owned_tag(Index tag, const Path& result);

/// Removes the temporary files that killed jobs have left for these destinations. Given an owned
/// tag, it leaves those of other owners, who may be at work.
void remove_leftovers(const std::vector<Path>& destinations, Index tag = 0);

/// Throws InputError where a disk has less room than its files' bytes.
void require_room(const std::vector<std::pair<Path, Index>>& files);

/// Throws InputError where the file is one that the job reads.
void refuse_input_as_output(const Path& file);

/// Throws InputError for a file that is in the way.
[[noreturn]] void refuse_existing(const Path& file,
                                  std::string_view instead = "Choose another name");

/// Throws InputError for a write that has failed part-way.
[[noreturn]] void refuse_write(const Path& path, const std::string& cause);

}  // namespace ff::io
