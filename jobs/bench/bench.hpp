// What each problem's benchmarks have in common.
#pragma once

#include "jobs/bench/relative_error.hpp"
#include "jobs/job.hpp"
#include "src/core/arrays/array_source.hpp"
#include "src/mri/nufft_settings.hpp"

namespace ff::jobs {

struct BenchSettings {
  Index repeats = 5;
  Index shrink = 1;
  bool odd = false;
  std::optional<Index> slices;
  bool full_precision = false;
  bool noise = false;
  std::optional<Index> coils;
  mri::NufftSettings nufft;
  std::optional<Index> frames;
  Shape grid;

  /// What becomes of a workload's length.
  [[nodiscard]] Index side(Index round) const {
    const Index shrunk = round / shrink;
    return odd ? (shrunk - shrunk / 50) / 2 * 2 + 1 : shrunk;
  }
};

/// Of one call, on the slowest rank and on the one that sends most.
struct Timing {
  double milliseconds;
  Traffic traffic;
};

struct Measurement {
  std::string operation;
  Timing timing;
  double error;  ///< relative L2, against float64; rank 0's counts
  double error_limit;
  Index peak_bytes;  ///< of this rank
};

/// Collective.
using Record = std::function<void(const Measurement&)>;

/// What the workloads plan on: it is silent, and takes each rank to have a device of its own.
Run planning_run(const Context& context);

/// Zeros, which take no memory. A plan needs only the shape of what the workloads make on the
/// device.
Source blank_array(const Shape& shape, bool complex = false);

/// The median of `repeats` calls, after one that is not counted. `prepare` comes before each, and
/// is not timed. Collective.
Timing time_calls(
    const Context& context, Index repeats, const std::function<void()>& call,
    const std::function<void()>& prepare = [] {});

void bench_t1(const Context& context, const BenchSettings& settings, const Record& record);
void bench_t2(const Context& context, const BenchSettings& settings, const Record& record);
void bench_t3(const Context& context, const BenchSettings& settings, const Record& record);
void bench_m1(const Context& context, const BenchSettings& settings, const Record& record);
void bench_m2(const Context& context, const BenchSettings& settings, const Record& record);
void bench_e1(const Context& context, const BenchSettings& settings, const Record& record);
void bench_e2(const Context& context, const BenchSettings& settings, const Record& record);
void bench_h1(const Context& context, const BenchSettings& settings, const Record& record);
void bench_h2(const Context& context, const BenchSettings& settings, const Record& record);

}  // namespace ff::jobs
