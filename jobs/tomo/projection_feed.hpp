// A scan's projections as line integrals, one load after another.
#pragma once

#include "jobs/tomo/scan_input.hpp"
#include "src/core/arrays/read_ahead.hpp"

namespace ff::jobs {

/// Every rank's share at one time.
using Shares = std::vector<tomo::Share>;

/// While the job works on one load, a thread reads the next.
class ProjectionFeed {
 public:
  /// `whole` says that the loads are all that the job needs, as they are unless it resumes.
  ProjectionFeed(const Context& context, const ScanInput& input, const tomo::Geometry& geometry,
                 const std::vector<Shares>& loads, bool whole = true);

  /// Paganin's filter takes every row for each load, which is too much to hold.
  static bool reads_ahead(const ScanInput& input) { return !input.needs_all_rows(); }

  /// Adds the host memory that such a feed takes to the job's plan. Collective.
  static void count_host_memory(const Context& context, const ScanInput& input,
                                const tomo::Geometry& geometry, const std::vector<Shares>& loads);

  /// This rank's share of the next load. With the last, it reports faulty pixels. Collective.
  Array<float> next();

 private:
  const Context& context_;
  const ScanInput& input_;
  bool whole_;
  std::vector<tomo::ShareReader> readers_;
  io::ReadPlan plan_;
  std::size_t taken_ = 0;
  std::optional<io::ReadAhead> ahead_;
  tomo::PixelFaults faults_;
  Index dead_columns_ = 0;
};

}  // namespace ff::jobs
