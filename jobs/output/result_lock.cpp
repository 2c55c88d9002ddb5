#include "jobs/output/result_lock.hpp"

#include <fstream>
#include <random>

#include "src/io/files/pending_file.hpp"

namespace ff::jobs {

ResultLock::~ResultLock() {
  // A rank that fails alone ends rank 0, which then cannot clear the file away.
  std::error_code ignored;
  if (!lock_ && std::uncaught_exceptions() > 0) remove(locked_, ignored);
}

void ResultLock::take(const Path& result, bool dry_run) {
  if (taken_) return;
  const Path lock = io::target_of(result).string() + ".checkpoint.lock";
  if (context_.ranks.rank() == 0 && !dry_run && lock_.emplace(lock).held_by_another())
    refuse_second_job(result);
  // The checkpoint lies beside the name that is given, and the result where that leads.
  taken_ = probe_beside(result) && probe_beside(result.string() + ".checkpoint");
  if (taken_ && !dry_run) locked_ = lock;
}

bool ResultLock::probe_beside(const Path& file) const {
  const Communicator& world = context_.ranks;
  const io::PendingFile probe(file, job_tag(world));
  const bool made = world.rank() == 0 && std::ofstream(probe.temporary());
  if (world.broadcast(made ? 1 : 0) == 0) return false;
  const bool seen = std::fstream(probe.temporary(), std::ios::in | std::ios::out).is_open();
  const Texts unseen = world.allgather_text(seen ? "" : absolute(probe.target()).parent_path());
  for (std::size_t rank = 0; rank < unseen.size(); ++rank) {
    if (unseen[rank].empty()) continue;
    throw InputError(fmt::format(
        "the ranks do not share the folder of {}: rank {} on node {} cannot open in {} a file that "
        "rank 0 on {} has made.\nWrite to a folder that all nodes see.",
        file.string(), rank, context_.placements.at(rank).host, unseen[rank],
        context_.placements[0].host));
  }
  return true;
}

void refuse_second_job(const Path& output) {
  throw InputError(
      fmt::format("another job is writing {}.\nWait for it or stop it, or choose another name.",
                  output.string()));
}

Index job_tag(const Communicator& world) {
  return static_cast<Index>(world.broadcast(std::random_device()()));
}

}  // namespace ff::jobs
