#include "jobs/commands.hpp"
#include "jobs/output/result_job.hpp"
#include "jobs/tomo/files.hpp"
#include "jobs/tomo/results.hpp"
#include "src/core/memory_plan.hpp"

namespace ff::jobs {
namespace {

class FindCenter final : public ResultJob {
 public:
  void declare(Options& options) override {
    files_.declare(options);
    scan_.declare(options);
    scan_.corrections.declare_for_frames(options);
    beam_.declare(options);
    output_.declare(options, "");
  }

  void run(const Context& context) override {
    const tomo::ScanInput input(context, files_.open(scan_, true), scan_, true);
    const Range rows{0, input.window().height()};
    const RankPlan all{"a few views, " + describe_range("rows", rows),
                       tomo::ProjectionReader::bytes(input.scan(), {}, rows, 1)};
    check_memory(context, all);
    std::optional<Outputs> outputs;
    if (!output_.output.empty() || !output_.exports.empty())
      outputs.emplace(context, output_, std::nullopt);
    if (output_.dry_run) return;

    const tomo::Center center = input.find_center(context, rows, beam_.level());
    if (center.method == tomo::CenterMethod::none) {
      throw InputError(
          fmt::format("{} does not show its centre: the views are blank, or span less "
                      "than {} degrees.\nCheck the angles and --input.",
                      files_.data, beam_.level() ? 90 : 350));
    }
    if (outputs) outputs->write([&](io::ResultFile& file) { write_center(file, center.column); });
    context.log.answer("{:.2f}", center.column);
  }

 private:
  ScanFiles files_;
  tomo::ScanSettings scan_;
  tomo::BeamSettings beam_;
};

}  // namespace

Command tomo_center_command() {
  return {"tomo center", "Print the column onto which the rotation axis projects",
          "scan.h5 --quiet", make_job<FindCenter>};
}

}  // namespace ff::jobs
