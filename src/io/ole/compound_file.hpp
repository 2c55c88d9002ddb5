// Microsoft's OLE2 compound files: a tree of named streams in one file. libgsf reads them.
#pragma once

#include <optional>

#include "src/io/raw/stored_bytes.hpp"

namespace ff::io {

/// Whether this build has libgsf.
bool reads_compound_files();

/// Streams are named by their paths, such as ImageInfo/Angles, in any letter case. Calls throw
/// InputError where the file is damaged, or lacks a stream that they read.
class CompoundFile {
 public:
  /// Throws InputError too in a build without libgsf.
  explicit CompoundFile(const Path& path);

  /// In bytes; nothing where there is no such stream.
  [[nodiscard]] std::optional<Index> size_of(const std::string& stream) const;

  /// Streams of `bytes_each` as one run of bytes, which keeps the file open. `name` is for
  /// messages. Only each stream's last byte is read now.
  [[nodiscard]] Bytes joined(std::string name, Texts streams, Index bytes_each) const;

  class Streams;

 private:
  std::shared_ptr<Streams> streams_;
};

}  // namespace ff::io
