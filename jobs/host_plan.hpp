// What a rank takes of its node's memory, beside the program itself.
#pragma once

#include "jobs/job.hpp"

namespace ff::jobs {

/// Sets the budget for unpacked chunks, and gathers what a dry run shows.
class HostPlan {
 public:
  /// Before the job has read anything. `chunk_memory` is the user's budget, in bytes.
  HostPlan(const Context& context, std::optional<Index> chunk_memory);

  /// Once the inputs are open, with the bytes of this rank's arrays on its device.
  void settle(Index arrays, bool dry_run);

  /// In a dry run, a line for each rank. Collective.
  void show_if_asked() const;

  /// For memory that is needed for a moment, and so not together with other such.
  void add_passing(Index bytes) { passing_ = std::max(passing_, bytes); }

  // In bytes. A job adds what it is yet to allocate and will hold, beside its arrays.
  Index tables = 0;
  Index locked = 0;  ///< page-locked, for copies to and from a GPU
  Index chunks = 0;

 private:
  void choose_budget() const;

  const Context& context_;
  std::optional<Index> chunk_memory_;
  Index program_;  ///< resident before the job
  Index free_;     ///< this rank's part of the node's memory
  Index inputs_ = 0;
  Index arrays_ = 0;
  Index passing_ = 0;
  bool asked_ = false;
};

}  // namespace ff::jobs
