// All that a reconstruction needs of its caller, apart from its data and settings.
#pragma once

#include "comm/communicator.hpp"
#include "comm/placement.hpp"
#include "kernels/core/executor.hpp"
#include "src/core/checkpointer.hpp"
#include "src/core/host_plan.hpp"
#include "src/core/input_log.hpp"
#include "src/core/log.hpp"

namespace ff {

/// By default: the CPU, one rank, silent, no checkpoints, and as much memory as is free. Threads
/// that reconstruct at the same time each need a Run and an executor of their own; a copy of a
/// Run is still the same run.
struct Run {
  class Scope;

  explicit Run(Executor own_executor = {}, Communicator all_ranks = Communicator::self());

  /// The run of this thread's innermost Scope. Without one, each thread has a default Run of its
  /// own.
  static const Run& current();

  [[nodiscard]] Device device() const { return executor.device(); }

  Executor executor;
  Communicator ranks;
  Log log;
  Checkpointer* checkpoints;  ///< never null, and not owned

  /// Where each rank computes. Ranks that share a GPU or a node divide its memory; by default none
  /// do.
  std::vector<Placement> placements;

  std::optional<Index> memory_limit;  ///< in bytes, of each rank's arrays on its device
  std::optional<Index> chunk_memory;  ///< in bytes, of unpacked chunks on the host

  /// The plan will be shown and not run. Planning then lists each rank's share, counts host memory,
  /// and skips searches that do not change the plan's size.
  bool dry_run = false;

  /// A dry run of one rank may plan for this many, each with the memory_limit or else what is free
  /// here. It goes on as their rank 0.
  std::optional<int> planned_ranks;

  [[nodiscard]] int ranks_to_plan() const { return planned_ranks.value_or(ranks.size()); }

  /// If set, it is called after each step of the method that makes the result, counted from 1.
  /// `show` adds the solution so far to the result's sink. Returning true ends that method. For one
  /// rank, and a sink in memory.
  std::function<bool(Index step, const std::function<void()>& show)> follower;

  std::shared_ptr<InputLog> inputs = std::make_shared<InputLog>();
  std::shared_ptr<HostPlan> host = std::make_shared<HostPlan>();
};

/// Lets readers find a run's log, inputs and budget, and kernels its executor. Every entry to the
/// library opens one, as does every thread that it starts. The run must outlive it.
class Run::Scope {
 public:
  explicit Scope(const Run& run) : Scope(run, run.executor) {}
  Scope(const Run& run, const Executor& executor);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  const Run* outer_;
  Executor::Scope executing_;
};

}  // namespace ff
