// The life of the MPI job: its start, its end, and its end after an error on any rank.
#pragma once

#include <mpi.h>

#include <filesystem>
#include <functional>

namespace ff {

class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Ends every rank with `exit_code`, wherever the others are. Of all ranks that fail, one calls
  /// `report`.
  [[noreturn]] void fail(int exit_code, const std::function<void()>& report) const;

 private:
  /// Carries only failure notices, so that they cannot mix with unfinished collectives.
  MPI_Comm notices_ = MPI_COMM_NULL;
};

/// Chooses MPI-IO's file locking to suit the folder's file system. Call it before a file there is
/// opened through MPI-IO. The first call holds for the process.
void choose_file_locks(const std::filesystem::path& folder);

/// For a rank that leaves a parallel file half-written: finalising MPI would try to close it.
void skip_mpi_finalize();

}  // namespace ff
