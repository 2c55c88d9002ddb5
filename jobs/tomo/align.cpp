#include "src/tomo/align/align.hpp"

#include "jobs/commands.hpp"
#include "jobs/output/result_job.hpp"
#include "jobs/tomo/files.hpp"
#include "src/tomo/datasets.hpp"

namespace ff::jobs {
namespace {

class Align final : public ResultJob {
 public:
  void declare(Options& options) override {
    files_.declare(options);
    settings_.declare(options);
    output_.declare(options, "").required();
  }

  void run(const Context& context) override {
    const tomo::AlignPlan plan = tomo::plan_alignment(context, files_.open(settings_), settings_);
    Outputs outputs(context, output_, std::nullopt);
    if (output_.dry_run) return;
    const tomo::Alignment alignment = tomo::align(context, plan);
    settings_.geometry.direction = alignment.direction;
    settings_.geometry.tilt = alignment.tilt;
    outputs.write([&](io::ResultFile& file) { write_result(file, plan, alignment); });
  }

 private:
  VolumeFiles files_;
  tomo::AlignSettings settings_;
};

}  // namespace

Command tomo_align_command() {
  return {"tomo align", "Find how far each view of a scan has moved", "scan.h5 -o shifts.h5",
          make_job<Align>};
}

}  // namespace ff::jobs
