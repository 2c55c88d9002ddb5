#include "jobs/commands.hpp"
#include "jobs/holo/exports.hpp"
#include "jobs/holo/modulator_files.hpp"
#include "jobs/holo/stored_hologram.hpp"
#include "jobs/output/result_job.hpp"
#include "src/holo/bare_hologram.hpp"
#include "src/holo/datasets.hpp"
#include "src/holo/formats/hologram_files.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {
namespace {

holo::Hologram open_bare(const std::string& name, const std::vector<Path>& files,
                         holo::BareHologram& bare) {
  if (!holo::is_ohc(files[0])) {
    return bare.of_levels([&](std::optional<Index> channels) {
      return holo::open_level_pictures(name, files, channels);
    });
  }
  const auto [header, field] = holo::open_field_files(name, files);
  holo::default_lengths(bare.light.pitch, {header.pitch_y, header.pitch_x});
  holo::default_lengths(bare.light.wavelengths, header.wavelengths);
  return bare.of_field(field);
}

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
    bare_.declare(options);
    tables_.declare(options);
    output_.declare(options, "/intensity as .npy, or each plane as .png or .bmp").required();
  }

  void run(const Context& context) override {
    const std::vector<Path> files = holo::hologram_files(data_);
    if (files.empty()) {
      refuse_idle({{"lut", !tables_.tables.empty()}, {"response", !tables_.responses.empty()}},
                  fmt::format("on {}, which says what it holds", data_),
                  "name a modulator's pictures");
      bare_.refuse_all(data_);
    }
    tables_.open(bare_.coding);
    settings_.aperture = bare_.coding.aperture;
    const holo::ViewPlan plan = holo::plan_view(
        context, files.empty() ? open_hologram(data_) : open_bare(data_, files, bare_), settings_);
    settings_ = plan.settings;
    Array<float> light;
    MainArray main{
        .dataset = "/intensity", .shape = plan.shape(), .attributes = intensity_attributes(plan)};
    preview_light(main, light,
                  binned_border(plan.hologram.border, plan.viewing, plan.hologram.optics));
    // Without the lasers' powers, no intensity is known to be white.
    const auto white = [&] {
      return files.empty() || !bare_.powers.empty() || !light.given() ? 1 : io::white_of(light);
    };
    for (const char* const extension : {".png", ".bmp"})
      main.formats[extension] = [&, extension] {
        return light_pictures(plan.shape()[0], extension, white);
      };
    write(
        context, main,
        [&](ArraySink& intensities) { light = holo::view(context, plan, intensities); },
        [&](io::ResultFile& file) { write_result(file, plan); });
  }

 private:
  std::string data_;
  holo::ViewSettings settings_;
  holo::BareHologram bare_;
  ModulatorFiles tables_;
};

}  // namespace

Command holo_view_command() {
  return {"holo view", "Show what a hologram displays: a focal stack, or the view through a pupil",
          "holo.h5 --depths=-10mm,0mm,10mm -o focus.h5", make_job<HoloView>};
}

}  // namespace ff::jobs
