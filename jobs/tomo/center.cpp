#include "jobs/commands.hpp"
#include "jobs/memory_plan.hpp"
#include "jobs/tomo/volume_job.hpp"

namespace ff::jobs {
namespace {

class FindCenter final : public Job {
 public:
  void declare(Options& options) override {
    scan_.declare(options);
    output_.declare(options);
  }

  void run(const Context& context) override {
    const ScanInput input(context, scan_, true);
    const Range rows{0, input.shape()[1]};
    std::vector<RankPlan> plans(context.world.size(), {"nothing", 0});
    plans[0] = {"a few views, " + describe_range("rows", rows),
                tomo::ProjectionReader::bytes(rows.size(), input.shape()[2])};
    check_memory(context, plans, output_.dry_run);
    std::optional<Outputs> outputs;
    if (!output_.output.empty() || !output_.exports.empty())
      outputs.emplace(context, output_, std::nullopt);
    if (output_.dry_run) return;

    const tomo::Center center = input.find_center(rows);
    if (center.method == tomo::CenterMethod::none) {
      throw InputError(
          fmt::format("{} does not show its centre: the views are blank, or span less "
                      "than 90 degrees.\nCheck the angles and --input.",
                      scan_.data));
    }
    if (outputs) outputs->write([&](io::ResultFile& file) { write_center(file, center.column); });
    context.console.answer("{:.2f}", center.column);
  }

 private:
  ScanSettings scan_;
  OutputSettings output_;
};

}  // namespace

Command tomo_center_command() {
  return {"tomo center", "Print the column onto which the rotation axis projects",
          "scan.h5 --quiet", make_job<FindCenter>};
}

}  // namespace ff::jobs
