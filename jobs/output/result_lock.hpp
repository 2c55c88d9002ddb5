// A job's hold on the name of its result.
#pragma once

#include "jobs/job.hpp"
#include "src/io/files/lock_file.hpp"

namespace ff::jobs {

class ResultLock {
 public:
  explicit ResultLock(const Context& context) : context_(context) {}
  ResultLock(const ResultLock&) = delete;
  ResultLock& operator=(const ResultLock&) = delete;
  ~ResultLock();

  /// Throws InputError while another job works on that result, or where some rank does not see its
  /// folder. A dry run only looks. Where the folder cannot be written it does nothing, and may be
  /// called again. Collective.
  void take(const Path& result, bool dry_run);

  /// On rank 0: whether other jobs are kept out, which needs a file system with locks.
  [[nodiscard]] bool keeps_others_out() const { return lock_ && lock_->held(); }

 private:
  /// Returns false where rank 0 cannot write there.
  [[nodiscard]] bool probe_beside(const Path& file) const;

  const Context& context_;
  bool taken_ = false;
  std::optional<io::LockFile> lock_;  ///< on rank 0
  Path locked_;                       ///< its file, once the job has it
};

/// Throws the InputError for a file or folder whose lock another job holds.
[[noreturn]] void refuse_second_job(const Path& output);

/// A number below 2^32 that is the same on every rank, and differs between calls. Collective.
Index job_tag(const Communicator& world);

}  // namespace ff::jobs
