#include "jobs/commands.hpp"
#include "jobs/holo/exports.hpp"
#include "jobs/holo/foreign.hpp"
#include "jobs/holo/optics_record.hpp"
#include "jobs/output/result_job.hpp"
#include "src/holo/formats/hologram_files.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {
namespace {

class HoloView final : public ResultJob {
 public:
  void declare(Options& options) override {
    options
        .add("data", data_,
             "A result of holo make; or a PNG, BMP or .ohc file, or a pattern of frames")
        .positional()
        .required()
        .path();
    settings_.declare(options);
    foreign_.declare(options);
    output_.declare(options, "/intensity as .npy, or each plane as .png or .bmp").required();
  }

  void run(const Context& context) override {
    const std::vector<Path> files = holo::hologram_files(data_);
    if (files.empty()) foreign_.refuse_all(data_);
    settings_.aperture = foreign_.coding.aperture;
    const holo::ViewPlan plan = holo::plan_view(
        context, files.empty() ? open_hologram(data_) : foreign_.open(data_, files), settings_);
    settings_ = plan.settings;
    std::vector<double> depths(plan.viewing.shots.size());
    std::ranges::transform(plan.viewing.shots, depths.begin(), &holo::Shot::depth);
    Array<float> light;
    MainArray main{.dataset = "/intensity",
                   .shape = plan.shape(),
                   .attributes = {{"axes", "plane,channel,y,x"}}};
    preview_light(main, light,
                  binned_border(plan.hologram.border, plan.viewing, plan.hologram.optics));
    // Without the lasers' powers, no intensity is known to be white.
    const auto white = [&] {
      return files.empty() || !foreign_.powers.empty() || !light.given() ? 1 : io::white_of(light);
    };
    for (const char* const extension : {".png", ".bmp"})
      main.formats[extension] = [&, extension] {
        return light_pictures(std::ssize(depths), extension, white);
      };
    write(
        context, main,
        [&](ArraySink& intensities) { light = holo::view(context, plan, intensities); },
        [&](io::ResultFile& file) {
          file.write_table("/depths", {std::ssize(depths)}, depths,
                           {{"axes", "plane"}, {"units", "m"}});
        });
  }

 private:
  std::string data_;
  holo::ViewSettings settings_;
  ForeignHologram foreign_;
};

}  // namespace

Command holo_view_command() {
  return {"holo view", "Show what a hologram displays: a focal stack, or the view through a pupil",
          "holo.h5 --depths=-10mm,0mm,10mm -o focus.h5", make_job<HoloView>};
}

}  // namespace ff::jobs
