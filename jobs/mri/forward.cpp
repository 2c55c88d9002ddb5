#include "src/mri/forward.hpp"
#include "jobs/commands.hpp"
#include "jobs/mri/files.hpp"
#include "jobs/mri/results.hpp"
#include "jobs/output/result_job.hpp"
#include "src/io/open_array.hpp"

namespace ff::jobs {
namespace {

class MriForward final : public ResultJob {
 public:
  void declare(Options& options) override {
    options.add("data", image_, "An image [z, y, x], or without maps one for each coil")
        .positional()
        .path()
        .required();
    options.add("traj", trajectory_, "The trajectory, [..., 2 or 3] with kx first")
        .path()
        .required();
    options.add("maps", maps_, "Coil maps [coil, z, y, x]").path();
    settings_.declare(options);
    field_.declare(options);
    output_.declare(options, "/samples as .npy or .cfl").required();
  }

  void run(const Context& context) override {
    const mri::Scan scan = mri::scan_of_trajectory(open_trajectory(trajectory_));
    const Source image = io::open_array(image_, {"/set_images", "/image", "/coil_images"});
    settings_.maps = open_maps(maps_);
    field_.open(settings_.field);
    const mri::ForwardPlan plan = mri::plan_forward(context, image, scan, settings_);
    settings_ = plan.settings;
    Shape dimensions =
        bart_samples(scan.bart_series.empty() ? scan.sample_shape : Shape{scan.samples()});
    dimensions.push_back(plan.shape()[0]);
    MainArray main = plain_array("/samples", plan.shape(), dimensions);
    main.attributes = {{"axes", "coil,sample"}};
    write(
        context, main, [&](ArraySink& samples) { mri::forward(context, plan, samples); },
        [&](io::ResultFile& file) {
          write_trajectory(file, plan.layout.positions, plan.encoding.image);
        });
  }

 private:
  std::string image_;
  std::string trajectory_;
  std::string maps_;
  FieldFiles field_;
  mri::ForwardSettings settings_;
};

}  // namespace

Command mri_forward_command() {
  return {"mri forward", "Apply the non-uniform FFT to an image",
          "image.npy --traj k.npy --maps maps.npy -o out.h5", make_job<MriForward>};
}

}  // namespace ff::jobs
