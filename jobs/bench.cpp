#include "jobs/bench.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "jobs/commands.hpp"
#include "jobs/outputs.hpp"
#include "jobs/program.hpp"
#include "kernels/core/device.hpp"

namespace ff::jobs {
namespace {

using Workload = void (*)(const Context&, const BenchSettings&, const Record&);

class Bench final : public Job {
 public:
  void declare(Options& options) override {
    options.add("workloads", names_, "Which to run").positional().shown_as("NAME...");
    options.add("json", json_, "Also write the figures to this file").path();
    options.add("overwrite", overwrite_, "Replace that file if it exists");
    options.add("repeats", settings_.repeats, "Timed calls per operation").within(5, 1000);
    options.add("precision", settings_.full_precision,
                Choices<bool>{{"fast", false}, {"full", true}}, "Tomography and EMC: as in jobs");
    options.add("shrink", settings_.shrink, "Divide every size by this, for a CPU").within(1, 128);
    options.add("slices", settings_.slices, "Tomography: another number of slices")
        .within(1, 65536);
    options.add("noise", settings_.noise,
                "Tomography: white noise, the hardest case for the error");
    options.add("coils", settings_.coils, "MRI: another number of coils").within(1, 128);
    settings_.kernel.declare(options);
    options.add("frames", settings_.frames, "EMC: another number of frames").within(1, 1e7);
    options.add("grid", settings_.grid, "Holography: another number of views")
        .shown_as("ROWS,COLUMNS")
        .length({2})
        .within(1, 60);
  }

  void run(const Context& context) override {
    const std::map<std::string, Workload> workloads{
        {"t1", bench_t1}, {"t2", bench_t2}, {"t3", bench_t3}, {"m1", bench_m1}, {"m2", bench_m2},
        {"e1", bench_e1}, {"e2", bench_e2}, {"h1", bench_h1}, {"h2", bench_h2}};
    settings_.kernel.check();
    for (const std::string& name : names_) {
      if (workloads.contains(io::lower_case(name))) continue;
      throw InputError(fmt::format(
          "there is no workload \"{}\".\nThere are T1, T2, T3, M1, M2, E1, E2, H1 and H2.", name));
    }
    if (context.world.size() > 1) {
      throw InputError("bench times one device.\nRun it without mpirun, or on one rank.");
    }
    std::optional<io::PendingFile> file;
    if (!json_.empty()) file.emplace(json_, job_tag(context.world)).check(overwrite_);

    const Placement& placement = context.binding.ranks[0];
    const std::string device = placement.gpu >= 0 ? placement.gpu_name : describe(placement);
    nlohmann::ordered_json rows = nlohmann::ordered_json::array();
    context.console.answer("{:10}{:17}{:>12}{:>10}{:>13}", "workload", "operation", "ms", "error",
                           "peak memory");
    for (const std::string& name : names_) {
      workloads.at(io::lower_case(name))(context, settings_, [&](const Measurement& row) {
        context.console.answer("{:10}{:17}{:12.3f}{:10.1e}{:>13}", name, row.operation,
                               row.milliseconds, row.error, describe_bytes(row.peak_bytes));
        if (!(row.error <= row.error_limit)) {
          throw std::runtime_error(
              fmt::format("{} {} is wrong: its error is {:.1e}, over the limit of {:.0e}.", name,
                          row.operation, row.error, row.error_limit));
        }
        rows.push_back({{"workload", name},
                        {"operation", row.operation},
                        {"ms", row.milliseconds},
                        {"error", row.error},
                        {"peak_bytes", row.peak_bytes},
                        {"device", device}});
      });
    }
    if (!file) return;
    if (!(std::ofstream(file->temporary()) << rows.dump(2) << '\n' << std::flush)) {
      io::refuse_write(json_, std::strerror(errno));
    }
    file->commit();
  }

 private:
  Texts names_{"T1"};
  std::string json_;
  bool overwrite_ = false;
  BenchSettings settings_;
};

}  // namespace

double median_milliseconds(Device device, Index repeats, const std::function<void()>& call,
                           const std::function<void()>& prepare) {
  std::vector<double> times;
  for (Index run = 0; run <= repeats; ++run) {
    prepare();
    synchronize(device);
    const auto start = std::chrono::steady_clock::now();
    call();
    synchronize(device);
    const std::chrono::duration<double, std::milli> elapsed =
        std::chrono::steady_clock::now() - start;
    if (run > 0) times.push_back(elapsed.count());
  }
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

Command bench_command() {
  return {"bench", "Time the standard workloads, and check their answers", "T1 --json times.json",
          make_job<Bench>};
}

}  // namespace ff::jobs
