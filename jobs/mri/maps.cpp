#include "jobs/commands.hpp"
#include "jobs/mri/map_settings.hpp"
#include "jobs/mri/results.hpp"

namespace ff::jobs {
namespace {

class MriMaps final : public Job {
 public:
  void declare(Options& options) override {
    scan_.declare(options);
    output_.declare(options, "/maps as .npy or .cfl").required();
    espirit_.declare(options);
    coils_.declare(options, true);
  }

  void run(const Context& context) override {
    MriInput input(context.console, scan_);
    CoilShare share(context, input.scan, coils_);
    const Shape& image = input.geometry.solved;
    espirit_.complete(image, share.coils());
    const Index channels = input.scan.coils;
    const Index map_bytes =
        ceil_div(channels, context.world.size()) * element_count(image) * Index{sizeof(Complex)};
    const RankBytes bytes = [&](Range coils, int) {
      return map_bytes + share.bytes(coils, input.geometry.solved) +
             espirit_.bytes(input, share, coils);
    };
    plan_coils(context, share.coils(), nufft::largest_coil_batch, bytes, output_.dry_run);
    const std::vector<Range> slices = input.scan.slices();
    const Shape shape{std::ssize(slices), channels, image[0], image[1], image[2]};
    Outputs outputs(
        context, output_,
        plain_array("/maps", shape,
                    {image[2], image[1], image[0], channels, 1, 1, 1, 1, 1, 1, 1, 1, 1, shape[0]}));
    if (output_.dry_run) return share.count_host_memory(input.geometry.solved);

    share.survey();
    outputs.write([&](io::ResultFile& file) {
      file.create<Complex>("/maps", shape, image_attributes("slice,coil,z,y,x", input.geometry));
      Box part = whole_box(shape);
      part[0] = {0, 1};
      part[1] = own_coils(context, channels);
      const Array<Complex> maps({part[1].size(), image[0], image[1], image[2]}, context.device());
      for (const Range slice : slices) {
        espirit_.estimate(context, input, share, slice, share.mixing().inverse(), part[1], maps);
        file.write_part<Complex>("/maps", part, maps);
        part[0] = part[0].shifted(1);
      }
    });
  }

 private:
  MriScanSettings scan_;
  OutputSettings output_;
  MapSettings espirit_;
  CoilSettings coils_;
};

}  // namespace

Command mri_maps_command() {
  return {"mri maps", "Estimate coil maps by ESPIRiT", "scan.h5 -o maps.h5", make_job<MriMaps>};
}

}  // namespace ff::jobs
