#include "comm/mpi/session.hpp"

#include <linux/magic.h>
#include <sys/statfs.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <thread>

#include "comm/mpi/launcher.hpp"
#include "comm/mpi/mpi_transport.hpp"
#include "comm/waiting.hpp"

namespace ff {
namespace {

using namespace std::chrono_literals;

bool may_finalize = true;

enum Notice : std::uint8_t { failed = 1, reported = 2 };

/// What a failed rank knows of the others.
class Notices {
 public:
  explicit Notices(MPI_Comm ranks) : ranks_(ranks) {
    MPI_Comm_rank(ranks, &rank_);
    MPI_Comm_size(ranks, &size_);
    failed_.insert(rank_);
  }

  void tell_all(Notice notice) const {
    for (int other = 0; other < size_; ++other) {
      if (other == rank_) continue;
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Isend(nullptr, 0, MPI_BYTE, other, notice, ranks_, &request);
      MPI_Request_free(&request);
    }
  }

  template <class Done>
  void listen(std::chrono::milliseconds patience, Done done) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!done() && std::chrono::steady_clock::now() < deadline) {
      int waiting = 0;
      MPI_Status status{};
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, ranks_, &waiting, &status);
      if (waiting == 0) {
        std::this_thread::sleep_for(1ms);
        continue;
      }
      MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, ranks_, MPI_STATUS_IGNORE);
      failed_.insert(status.MPI_SOURCE);
      reported_ = reported_ || status.MPI_TAG == reported;
    }
  }

  [[nodiscard]] bool all_failed() const { return std::ssize(failed_) == size_; }
  [[nodiscard]] bool lowest_to_fail() const { return *failed_.begin() == rank_; }
  [[nodiscard]] bool was_reported() const { return reported_; }

 private:
  MPI_Comm ranks_;
  int rank_ = 0;
  int size_ = 0;
  std::set<int> failed_;
  bool reported_ = false;
};

// HDF5 uses no shared file pointer, but Open MPI makes one for each file. Its semaphore is named
// after the file without its folder, so another job's, even a dead one's, can hang or fail this
// one. Open MPI refuses to have no component for them, but passes over one of negative priority.
void forgo_shared_file_pointers() {
  setenv("OMPI_MCA_sharedfp", "sm", 0);
  setenv("OMPI_MCA_sharedfp_sm_priority", "-1", 0);
}

}  // namespace

Session::Session() {
  const ScopedTimer timer(Activity::starting);
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on the size of files then fails a write, with a message
  // A run without mpirun spawns nothing, so it needs no daemon.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  leave_step_without_pmix();
  skip_networks_if_alone();
  forgo_shared_file_pointers();
  const std::filesystem::path own_folder = take_own_session_folder();
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_dup(MPI_COMM_WORLD, &notices_);
  std::error_code ignored;
  if (!own_folder.empty()) remove_all(own_folder, ignored);  // or a kill would leave it
}

Session::~Session() {
  const Waiting waiting;
  MPI_Comm_free(&notices_);
  MPI_Finalize();
}

// The other ranks may be inside any collective, so nothing here waits for them for long. The
// lowest failed rank reports; the rest stay alive until it has, since the launcher kills all ranks
// when the first one exits.
void Session::fail(int exit_code, const std::function<void()>& report) const {
  Notices notices(notices_);
  notices.tell_all(failed);
  notices.listen(1s, [&] { return notices.all_failed() || notices.was_reported(); });
  if (!notices.lowest_to_fail()) notices.listen(10s, [&] { return notices.was_reported(); });
  if (!notices.was_reported()) {
    report();
    std::fflush(nullptr);
    notices.tell_all(reported);
  }
  if (!notices.all_failed()) MPI_Abort(MPI_COMM_WORLD, exit_code);
  // Finalising would close files that the ranks may not all have opened.
  if (mpi_world().size() == 1 && may_finalize) MPI_Finalize();
  std::_Exit(exit_code);
}

// Before 4.1.7 and 5.0.6, Open MPI takes no range locks unless asked, and can corrupt writes. On
// NFS it locks the whole file, which is safer still. It reads this when it first opens a file.
void choose_file_locks(const std::filesystem::path& folder) {
  struct statfs disk{};
  if (statfs(folder.c_str(), &disk) == 0 && disk.f_type == NFS_SUPER_MAGIC) return;
  setenv("OMPI_MCA_fs_ufs_lock_algorithm", "3", 0);
}

void skip_mpi_finalize() {
  may_finalize = false;
}

}  // namespace ff
