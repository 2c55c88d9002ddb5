#include "src/mri/maps.hpp"
#include "jobs/commands.hpp"
#include "jobs/mri/files.hpp"
#include "jobs/mri/results.hpp"
#include "jobs/output/result_job.hpp"

namespace ff::jobs {
namespace {

class MriMaps final : public ResultJob {
 public:
  void declare(Options& options) override {
    files_.declare(options);
    settings_.declare(options);
    noise_.declare(options);
    field_.declare(options);
    output_.declare(options, "/maps as .npy or .cfl").required();
  }

  void run(const Context& context) override {
    mri::Scan scan = files_.open(context.log);
    noise_.open(scan, settings_.coils);
    field_.open(settings_.scan.field);
    const mri::MapsPlan plan = mri::plan_maps(context, std::move(scan), settings_);
    settings_ = plan.settings;
    const mri::ScanInput& input = *plan.input;
    const MainArray main = maps_array(plan);
    if (!output_.exports.empty() &&
        (input.geometry.pad_gain > 1 || std::ranges::any_of(input.delays, &mri::Delays::any))) {
      context.log.warn(
          "an export holds the maps alone; whatever uses it must be given the shape {}, --pad {} "
          "and --delays {}",
          describe_shape(input.geometry.kept), settings_.scan.pad.value_or(1),
          settings_.scan.delays[0]);
    }
    write(
        context, main, [&](ArraySink& maps) { mri::estimate_maps(context, plan, maps); },
        [&](io::ResultFile& file) { write_result(file, plan); });
  }

 private:
  MriScanFiles files_;
  NoiseFile noise_;
  FieldFiles field_;
  mri::MapsSettings settings_;
};

}  // namespace

Command mri_maps_command() {
  return {"mri maps", "Estimate coil maps by ESPIRiT", "scan.h5 -o maps.h5", make_job<MriMaps>};
}

}  // namespace ff::jobs
