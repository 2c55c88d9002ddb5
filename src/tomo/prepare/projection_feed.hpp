// A scan's projections as line integrals, one pass after another.
#pragma once

#include "src/core/arrays/read_ahead.hpp"
#include "src/tomo/prepare/scan_input.hpp"

namespace ff::tomo {

/// While the job works on one pass, a thread reads the next.
class ProjectionFeed {
 public:
  /// `whole` says that the passes cover the whole job, as they do unless it is resumed.
  ProjectionFeed(const Run& run, const ScanInput& input, const Geometry& geometry,
                 const std::vector<Shares>& passes, Device device, bool whole = true);

  /// Whether the next pass is read in the background. It is not with Paganin's filter, whose passes
  /// each read every row, which is too much to hold; nor for a scan that is on a GPU already.
  static bool reads_ahead(const ScanInput& input) {
    return !input.needs_all_rows() && input.scan().projections->info().memory != Device::cuda;
  }

  /// Adds the host memory that such a feed takes to the job's plan. Collective.
  static void count_host_memory(const Run& run, const ScanInput& input, const Geometry& geometry,
                                const std::vector<Shares>& passes);

  /// This rank's share of the next pass. With the last, it reports faulty pixels. Collective.
  Array<float> next();

 private:
  const Run& run_;
  const ScanInput& input_;
  Device device_;
  bool whole_;
  std::vector<ShareReader> readers_;
  ReadPlan plan_;
  std::size_t taken_ = 0;
  std::optional<ReadAhead> ahead_;
  PixelFaults faults_;
  Index dead_columns_ = 0;
};

}  // namespace ff::tomo
