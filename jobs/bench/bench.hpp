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

  /// T5 and T6 play single ranks of so many, E4 one share of the frames, and the others all in
  /// turn.
  std::optional<int> share_of;

  /// A workload's length `round`, divided by `shrink`. With `odd`, it becomes a slightly smaller
  /// odd number.
  [[nodiscard]] Index side(Index round) const {
    const Index shrunk = round / shrink;
    return odd ? (shrunk - shrunk / 50) / 2 * 2 + 1 : shrunk;
  }
};

/// The cost of one call: the slowest rank's time, and the traffic of the rank that sends most.
struct Timing {
  double milliseconds;
  Traffic traffic;
};

struct Measurement {
  std::string operation;
  Timing timing;
  double error;  ///< relative L2 error against float64; only rank 0's is used
  double error_limit;
  Index peak_bytes;  ///< of this rank
};

/// Takes one measurement for the report. Collective over the context's ranks.
using Record = std::function<void(const Context&, const Measurement&)>;

/// Calls `work` for each of that many ranks, which take turns on this one's device; or with no
/// number, for this rank.
void on_shares(const Context& context, std::optional<int> ranks,
               const std::function<void(const Context&)>& work);

/// The Run with which workloads make their plans. It is silent, and takes each rank to have a
/// device of its own.
Run planning_run(const Context& context);

/// An array of zeros that takes no memory. Workloads make their data on the device, and a plan
/// needs only its shape.
Source blank_array(const Shape& shape, bool complex = false);

/// `prepare` comes first, and is not timed. Collective.
Timing time_call(const Context& context, const std::function<void()>& call,
                 const std::function<void()>& prepare);

/// The median of `repeats` calls, after one that is not counted. Collective.
Timing time_calls(
    const Context& context, Index repeats, const std::function<void()>& call,
    const std::function<void()>& prepare = [] {});

void bench_t1(const Context& context, const BenchSettings& settings, const Record& record);
void bench_t2(const Context& context, const BenchSettings& settings, const Record& record);
void bench_t3(const Context& context, const BenchSettings& settings, const Record& record);
void bench_t4(const Context& context, const BenchSettings& settings, const Record& record);
void bench_t5(const Context& context, const BenchSettings& settings, const Record& record);
void bench_t6(const Context& context, const BenchSettings& settings, const Record& record);
void bench_t7(const Context& context, const BenchSettings& settings, const Record& record);
void bench_m1(const Context& context, const BenchSettings& settings, const Record& record);
void bench_m2(const Context& context, const BenchSettings& settings, const Record& record);
void bench_m3(const Context& context, const BenchSettings& settings, const Record& record);
void bench_m4(const Context& context, const BenchSettings& settings, const Record& record);
void bench_m5(const Context& context, const BenchSettings& settings, const Record& record);
void bench_m6(const Context& context, const BenchSettings& settings, const Record& record);
void bench_e1(const Context& context, const BenchSettings& settings, const Record& record);
void bench_e2(const Context& context, const BenchSettings& settings, const Record& record);
void bench_e3(const Context& context, const BenchSettings& settings, const Record& record);
void bench_e4(const Context& context, const BenchSettings& settings, const Record& record);
void bench_e5(const Context& context, const BenchSettings& settings, const Record& record);
void bench_h1(const Context& context, const BenchSettings& settings, const Record& record);
void bench_h2(const Context& context, const BenchSettings& settings, const Record& record);
void bench_h3(const Context& context, const BenchSettings& settings, const Record& record);

}  // namespace ff::jobs
