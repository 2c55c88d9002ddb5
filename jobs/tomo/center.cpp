#include "jobs/commands.hpp"
#include "jobs/output/result_job.hpp"
#include "jobs/tomo/files.hpp"
#include "jobs/tomo/results.hpp"
#include "src/core/memory_plan.hpp"
#include "src/tomo/calibrate/calibration.hpp"

namespace ff::jobs {
namespace {

class FindCenter final : public ResultJob {
 public:
  void declare(Options& options) override {
    files_.declare(options);
    settings_.declare(options, "searched for");
    settings_.declare_calibration(options);
    output_.declare(options, "");
  }

  void run(const Context& context) override {
    tomo::GeometrySettings& placing = settings_.geometry;
    const tomo::Scan scan = files_.open(settings_);
    if (placing.vectors || placing.center)
      throw InputError(
          "--center and --vectors give the centre that this command is to find.\nDrop them.");
    const auto input = tomo::open_input(context, scan, settings_, true);
    const Range rows{0, input->shape()[1]};
    RankPlan one_view{"a few views, " + describe_range("rows", rows),
                      tomo::ProjectionReader::bytes(input->scan(), {}, rows, 1)};
    check_memory(context, for_each_rank([&](int, int) { return one_view; }));
    std::optional<Outputs> outputs;
    if (!output_.output.empty() || !output_.exports.empty())
      outputs.emplace(context, output_, std::nullopt);
    if (output_.dry_run) return;

    tomo::Calibration calibration(context, *input, settings_);
    calibration.settle_direction_and_roll();
    const std::optional<double> center = calibration.found_center();
    calibration.name_defects(false);
    if (!center) {
      throw InputError(
          fmt::format("{} does not show its centre: the views are blank, or span less "
                      "than {} degrees.\nCheck the angles and --input.",
                      scan.name,
                      placing.beam.level()        ? 90
                      : placing.beam.laminography ? 350
                                                  : 180));
    }
    tomo::GeometrySettings found = placing;
    found.center = center;
    if (outputs)
      outputs->write([&](io::ResultFile& file) { write_axis(file, found, input->shape()[2]); });
    context.log.answer("{:.2f}", *center);
  }

 private:
  VolumeFiles files_;
  tomo::VolumeSettings settings_;
};

}  // namespace

Command tomo_center_command() {
  return {"tomo center", "Print the column onto which the rotation axis projects",
          "scan.h5 --quiet", make_job<FindCenter>};
}

}  // namespace ff::jobs
