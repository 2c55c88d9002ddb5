// Making a volume pass by pass, while the next pass is read and the last is written.
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/solve/checkpointed_method.hpp"
#include "src/tomo/partition.hpp"

namespace ff::tomo {

/// Both methods are collective, and leave out what an earlier run has finished.
struct VolumeStream {
  /// Turns a share's projections into those that are back-projected.
  using Filter = std::function<Array<float>(const Share&, Array<float>)>;

  /// Fills this rank's piece from its projections. `section` names the pass in checkpoints.
  using Solver =
      std::function<History(const Shares&, const View<float>& projections, const View<float>& piece,
                            const std::string& section, const Show& show)>;

  /// Filters and back-projects pass by pass. `seen` is the geometry of the filtered views, and
  /// `name` labels the progress.
  void back_project(const std::string& name, const Geometry& seen, ProjectorSettings kernels,
                    const Filter& filter) const;

  /// Solves pass by pass, and returns the passes' histories joined into one.
  [[nodiscard]] History solve(const Solver& solver) const;

  const Run& run;
  const ScanInput& input;
  const Geometry& geometry;
  const Partition& partition;
  ArraySink& result;

  /// Is applied to each range of slices, which may be empty, just before it is stored. All ranks
  /// call it together.
  std::function<void(Range, const View<float>&)> finish;
};

}  // namespace ff::tomo
