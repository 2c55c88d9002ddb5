#include "jobs/commands.hpp"
#include "jobs/output/result_job.hpp"
#include "jobs/tomo/files.hpp"
#include "src/tomo/calibrate/axis_alone.hpp"
#include "src/tomo/datasets.hpp"

namespace ff::jobs {
namespace {

class FindCenter final : public ResultJob {
 public:
  void declare(Options& options) override {
    files_.declare(options);
    settings_.declare(options);
    output_.declare(options, "");
  }

  void run(const Context& context) override {
    const auto input = tomo::open_for_axis(context, files_.open(settings_), settings_);
    std::optional<Outputs> outputs;
    if (!output_.output.empty() || !output_.exports.empty())
      outputs.emplace(context, output_, std::nullopt);
    if (output_.dry_run) return;

    const tomo::GeometrySettings found = tomo::find_axis(context, *input, settings_);
    if (outputs)
      outputs->write([&](io::ResultFile& file) { write_axis(file, found, input->shape()[2]); });
    context.log.answer("{:.2f}", found.center.value());
  }

 private:
  VolumeFiles files_;
  tomo::AxisSettings settings_;
};

}  // namespace

Command tomo_center_command() {
  return {"tomo center", "Print the column onto which the rotation axis projects",
          "scan.h5 --quiet", make_job<FindCenter>};
}

}  // namespace ff::jobs
