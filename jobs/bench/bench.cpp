#include "jobs/bench/bench.hpp"

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "jobs/bench/turns.hpp"
#include "jobs/commands.hpp"
#include "jobs/output/outputs.hpp"
#include "jobs/program.hpp"
#include "kernels/core/boxes.hpp"
#include "kernels/core/device.hpp"

namespace ff::jobs {
namespace {

using Workload = void (*)(const Context&, const BenchSettings&, const Record&);

class BlankArray final : public ArraySource {
 public:
  BlankArray(const Shape& shape, bool complex) {
    info_ = {"the workload", shape, complex ? "complex64" : "float32", false, "", complex};
  }

  void read_stored(const Box& box, Destination to) const override {
    std::visit([&](auto* values) { std::fill_n(values, volume_of(box), 0); }, to);
  }
};

class Bench final : public Job {
 public:
  void declare(Options& options) override {
    options.heading("Benchmark");
    options
        .add("workloads", names_,
             "T1 to T7 for tomography, M1 to M6 for MRI, E1 to E5 for EMC, H1 to H3 for "
             "holography")
        .positional();
    options.add("json", json_, "Also write the figures to this file").path();
    options.add("overwrite", overwrite_, "Replace that file if it exists");
    options.add("repeats", settings_.repeats, "Timed calls per operation").within(5, 1000);
    options
        .add("share-of", share_of_,
             "Time the slowest share of a job of this many ranks, on one device")
        .shown_as("RANKS")
        .within(1, 256);
    options.add("precision", settings_.full_precision,
                Choices<bool>{{"fast", false}, {"full", true}}, "Tomography and EMC: as in jobs");
    options.add("shrink", settings_.shrink, "Divide every size by this, for a CPU").within(1, 128);
    options.add("odd", settings_.odd, "Make every side odd, and about 2 % shorter");
    options
        .add("slices", settings_.slices,
             "Tomography: the number of slices (default: the workload's)")
        .within(1, 65536);
    options.add("noise", settings_.noise,
                "Tomography: white noise, the hardest case for the error");
    options.add("coils", settings_.coils, "MRI: the number of coils (default: the workload's)")
        .within(1, 128);
    settings_.nufft.declare(options);
    options.heading("Benchmark");
    options.add("frames", settings_.frames, "EMC: the number of frames (default: the workload's)")
        .within(1, 1e7);
    options.add("grid", settings_.grid, "Holography: the number of views (default: the workload's)")
        .shown_as("ROWS,COLUMNS")
        .length({2})
        .within(1, 60);
  }

  void run(const Context& context) override {
    const std::map<std::string, Workload> workloads{
        {"t1", bench_t1}, {"t2", bench_t2}, {"t3", bench_t3}, {"t4", bench_t4}, {"t5", bench_t5},
        {"t6", bench_t6}, {"t7", bench_t7}, {"m1", bench_m1}, {"m2", bench_m2}, {"m3", bench_m3},
        {"m4", bench_m4}, {"m5", bench_m5}, {"m6", bench_m6}, {"e1", bench_e1}, {"e2", bench_e2},
        {"e3", bench_e3}, {"e4", bench_e4}, {"e5", bench_e5}, {"h1", bench_h1}, {"h2", bench_h2},
        {"h3", bench_h3}};
    settings_.nufft.check();
    if (share_of_) settings_.share_of = static_cast<int>(*share_of_);
    for (const std::string& name : names_) {
      if (workloads.contains(lower_case(name))) continue;
      throw InputError(fmt::format(
          "there is no workload \"{}\".\nThere are T1 to T7, M1 to M6, E1 to E5 and H1 to H3.",
          name));
    }
    if (share_of_ && context.ranks.size() > 1) {
      throw InputError(
          "--share-of plays all ranks on one device.\nRun it without mpirun, or drop it to time "
          "real ranks.");
    }
    std::optional<io::PendingFile> file;
    const Index tag = job_tag(context.ranks);
    if (!json_.empty() && context.ranks.rank() == 0) file.emplace(json_, tag).check(overwrite_);

    const bool several = share_of_.value_or(context.ranks.size()) > 1;
    if (share_of_)
      context.log.note("the slowest of {} shares, without the time that their exchanges would take",
                       *share_of_);
    context.log.answer("{:10}{:17}{:>12}{:>10}{:>13}{}", "workload", "operation", "ms", "error",
                       "peak memory", several ? "  a rank sends" : "");
    for (const std::string& name : names_) {
      const bool plays_itself =
          std::set<std::string>{"t5", "t6", "m4", "e4"}.contains(lower_case(name));
      on_shares(context, plays_itself ? std::nullopt : settings_.share_of, [&](const Context& own) {
        workloads.at(lower_case(name))(
            own, settings_,
            [&](const Context& of, const Measurement& row) { record(of, name, row); });
      });
    }
    if (file) file->write_whole(rows_.dump(2) + '\n', overwrite_);
  }

 private:
  void record(const Context& context, const std::string& name, const Measurement& row) {
    const Communicator& ranks = context.ranks;
    const auto peak = static_cast<Index>(ranks.max(static_cast<double>(row.peak_bytes)));
    if (ranks.rank() > 0) return;
    const auto [milliseconds, traffic] = row.timing;
    context.log.answer("{:10}{:17}{:12.3f}{:10.1e}{:>13}{}", name, row.operation, milliseconds,
                       row.error, describe_bytes(peak),
                       ranks.size() > 1 ? fmt::format("  {} in {} call(s)",
                                                      describe_bytes(traffic.bytes), traffic.calls)
                                        : "");
    if (!(row.error <= row.error_limit)) {
      throw std::runtime_error(
          fmt::format("{} {} is wrong: its error is {:.1e}, over the limit of {:.1e}.", name,
                      row.operation, row.error, row.error_limit));
    }
    const Placement& placement = context.placements[0];
    rows_.push_back({{"workload", name},
                     {"operation", row.operation},
                     {"ms", milliseconds},
                     {"error", row.error},
                     {"peak_bytes", peak},
                     {"device", placement.gpu >= 0 ? placement.gpu_name : describe(placement)}});
    if (ranks.size() == 1) return;
    rows_.back().update({{share_of_ ? "share_of" : "ranks", ranks.size()},
                         {"exchanged_bytes", traffic.bytes},
                         {"collectives", traffic.calls}});
  }

  Texts names_{"T1"};
  std::string json_;
  bool overwrite_ = false;
  std::optional<Index> share_of_;
  BenchSettings settings_;
  nlohmann::ordered_json rows_ = nlohmann::ordered_json::array();
};

}  // namespace

void on_shares(const Context& context, std::optional<int> ranks,
               const std::function<void(const Context&)>& work) {
  if (!ranks) return work(context);
  take_turns(*ranks, context.device(), [&](const Communicator& played) {
    Context own = context;
    // An executor for each rank counts its memory apart. They share the stream.
    own.executor = Executor({context.executor.gpu(), context.executor.stream()});
    own.ranks = played;
    own.placements.resize(played.size(), context.placements[0]);
    own.host = std::make_shared<HostPlan>();
    if (played.rank() > 0) own.log = Log();
    const Run::Scope scope(own);
    work(own);
  });
}

Run planning_run(const Context& context) {
  Run run(context.executor, context.ranks);
  run.memory_limit = context.memory_limit;
  return run;
}

Source blank_array(const Shape& shape, bool complex) {
  return std::make_shared<BlankArray>(shape, complex);
}

Timing time_call(const Context& context, const std::function<void()>& call,
                 const std::function<void()>& prepare) {
  const Communicator& ranks = context.ranks;
  prepare();
  synchronize(context.device());
  ranks.barrier();
  const Traffic before = ranks.traffic();
  const double start = ranks.clock();
  call();
  synchronize(context.device());
  const double seconds = ranks.clock() - start;
  const Traffic after = ranks.traffic();
  return {1000 * ranks.max(seconds),
          {static_cast<Index>(ranks.max(static_cast<double>(after.bytes - before.bytes))),
           after.calls - before.calls}};
}

Timing time_calls(const Context& context, Index repeats, const std::function<void()>& call,
                  const std::function<void()>& prepare) {
  Timing timing = time_call(context, call, prepare);
  std::vector<double> times(repeats);
  for (double& time : times) {
    timing = time_call(context, call, prepare);
    time = timing.milliseconds;
  }
  std::sort(times.begin(), times.end());
  return {(times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2, timing.traffic};
}

Command bench_command() {
  return {"bench", "Time the standard workloads, and check their answers", "T1 --json times.json",
          make_job<Bench>};
}

}  // namespace ff::jobs
