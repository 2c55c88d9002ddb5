// A checkpoint, as docs/cluster.md lays it out. It is no HDF5 file, so that a checksum covers every
// byte before anything interprets it.
#pragma once

#include <map>

#include "src/core/state.hpp"
#include "src/io/files/shared_file.hpp"

namespace ff::io {

struct CheckpointEntry {
  Index offset;
  Index bytes;
  std::uint64_t checksum;
};

/// Stores each array or value of a State under the name "section/name".
class CheckpointWriter final : public State {
 public:
  /// Collective, as are all calls.
  CheckpointWriter(Communicator ranks, const Path& path);

  void array(const std::string& name, const View<float>& part, const Space& space) override;
  void bytes(const std::string& name, std::string& content) override;

  /// Returns what went wrong on any rank, or nothing once the file is whole and on the disk.
  std::optional<std::string> finish();

  std::string section;

 private:
  CheckpointEntry& add(const std::string& name, Index bytes);
  void attempt(const std::function<void()>& write);

  Communicator ranks_;
  std::optional<SharedFile> file_;
  std::map<std::string, CheckpointEntry> entries_;  ///< with this rank's part of each checksum
  Index end_;
  std::string failure_;
};

/// Throws InputError where what it reads is damaged.
class CheckpointReader final : public State {
 public:
  explicit CheckpointReader(const Path& path);

  [[nodiscard]] bool has_section(const std::string& name) const;

  void array(const std::string& name, const View<float>& part, const Space& space) override;
  void bytes(const std::string& name, std::string& content) override;

  [[noreturn]] void refuse_damage(const std::string& finding) const;

  std::string section;

 private:
  [[nodiscard]] const CheckpointEntry& find(const std::string& name) const;
  void verify(const std::string& name, std::uint64_t checksum) const;

  Path path_;
  SharedFile file_;
  std::map<std::string, CheckpointEntry> entries_;
};

}  // namespace ff::io
