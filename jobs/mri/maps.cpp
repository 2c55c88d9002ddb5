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
    output_.declare(options, "/maps as .npy or .cfl").required();
  }

  void run(const Context& context) override {
    mri::Scan scan = files_.open(context.log);
    noise_.open(scan, settings_.coils);
    const mri::MapsPlan plan = mri::plan_maps(context, std::move(scan), settings_);
    settings_ = plan.settings;
    const Shape shape = plan.shape();
    MainArray main =
        plain_array("/maps", shape,
                    {shape[4], shape[3], shape[2], shape[1], 1, 1, 1, 1, 1, 1, 1, 1, 1, shape[0]});
    main.attributes = image_attributes("slice,coil,z,y,x", plan.input->geometry);
    write(
        context, main, [&](ArraySink& maps) { mri::estimate_maps(context, plan, maps); },
        [](io::ResultFile&) {});
  }

 private:
  MriScanFiles files_;
  NoiseFile noise_;
  mri::MapsSettings settings_;
};

}  // namespace

Command mri_maps_command() {
  return {"mri maps", "Estimate coil maps by ESPIRiT", "scan.h5 -o maps.h5", make_job<MriMaps>};
}

}  // namespace ff::jobs
