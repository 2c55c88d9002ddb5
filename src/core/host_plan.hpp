// What a rank takes of its node's memory, beside the program itself.
#pragma once

#include <algorithm>
#include <optional>

#include "kernels/core/shape.hpp"

namespace ff {

struct Run;

/// Sets the budget for unpacked chunks, and adds up what a dry run shows. All sizes are in bytes.
class HostPlan {
 public:
  /// Notes what the process holds and what the node has free, before any input is opened. Without
  /// this call, the inputs that are open by the time of `settle` go uncounted.
  void begin(const Run& run);

  /// Call it once the inputs are open. `arrays` is the size of this rank's arrays on its device.
  void settle(const Run& run, Index arrays);

  /// Counts arrays that a job on a GPU keeps on the host. Call it after `settle`.
  void hold(const Run& run, Index arrays);

  /// Logs each rank's host memory, if `settle` has been called. Collective.
  void show(const Run& run) const;

  /// Counts temporary memory. Such needs do not coincide, so only the largest counts.
  void add_passing(Index bytes) { passing_ = std::max(passing_, bytes); }

  // A problem's plan adds to these what its reconstruction will hold beside its arrays.
  Index tables = 0;
  Index locked = 0;  ///< page-locked, for copies to and from a GPU
  Index chunks = 0;  ///< unpacked chunks of compressed inputs

  Index chunk_budget = Index{1} << 30;  ///< the most that a ReadPlan keeps unpacked

 private:
  void choose_budget(const Run& run);

  std::optional<Index> program_;  ///< resident at the beginning
  Index free_ = 0;                ///< this rank's part of the node's memory
  Index inputs_ = 0;
  Index arrays_ = 0;
  Index passing_ = 0;
  bool settled_ = false;
};

/// The least that any rank has free, if those of a node take equal parts. Collective.
Index host_memory_per_rank(const Run& run);

}  // namespace ff
