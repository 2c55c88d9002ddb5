#include <fmt/ranges.h>

#include "jobs/commands.hpp"
#include "jobs/holo/exports.hpp"
#include "jobs/holo/input_settings.hpp"
#include "jobs/holo/optics_record.hpp"
#include "jobs/holo/planes.hpp"
#include "jobs/length.hpp"
#include "src/holo/display.hpp"

namespace ff::jobs {
namespace {

class HoloView final : public Job {
 public:
  void declare(Options& options) override {
    options.add("data", data_, "A result of holo make").positional().required().path();
    output_.declare(options, "/intensity as .npy, or each plane as .png or .bmp").required();
    options.heading("Viewing");
    options
        .add("depths", depths_,
             "The planes in focus, from the ray plane toward the viewer, such as -2mm,5mm "
             "(default: by --disparities)")
        .shown_as("LENGTH,...");
    options
        .add("disparities", disparities_,
             "The same in pixels per view step (default: -2 to 2 in halves; with a pupil, 0)")
        .shown_as("X,...")
        .within(-1000, 1000);
    options.add("pupil", pupil_, "Look through a pupil at this view, counted from 0")
        .shown_as("ROW,COLUMN")
        .length({2});
    options.add("pupil-radius", pupil_radius_, "In view steps (default: 1.5)").within(0.01, 1000);
    options.add(
        "phase-only", phase_only_,
        "Drop the amplitude, as a phase modulator does (default: as the hologram was encoded)");
  }

  void run(const Context& context) override {
    const StoredHologram hologram = open_hologram(data_);
    const holo::Optics& optics = hologram.optics;
    const Index frames = hologram.field->shape()[0];
    report_optics(context.console, optics);
    phase_only_ = phase_only_.value_or(hologram.phase_only);
    const std::vector<double> depths = choose_depths(optics);
    Texts listed;
    std::vector<holo::Shot> shots;
    for (const double depth : depths) {
      listed.push_back(length_text(depth));
      shots.push_back({depth, pupil(optics)});
    }
    context.console.note("{} frame(s){}, in focus at {}", frames,
                         *phase_only_ ? " by their phase alone" : "", fmt::join(listed, ", "));
    const Shape plane = optics.hogels.plane();
    const holo::Share share =
        plan_planes(context, optics.channels(), frames, output_.dry_run, [&](const holo::Share&) {
          return element_count(plane) * Index{sizeof(Complex)} +
                 holo::Display::bytes(optics, shots);
        });
    Array<float> intensity;
    MainArray main{
        "/intensity",
        {std::ssize(shots), optics.channels(), optics.hogels.height, optics.hogels.width}};
    preview_light(main, intensity);
    for (const char* const extension : {".png", ".bmp"}) {
      main.formats[extension] = [&, extension] {
        return light_pictures(std::ssize(shots), extension);
      };
    }
    Outputs outputs(context, output_, main);
    if (output_.dry_run) return;

    holo::Display display(optics, shots, *phase_only_, context.device());
    const Array<Complex> field(plane, context.device());
    for_each_plane(context, "focal stack", share.size(), [&](Index own) {
      io::read_into(hologram.field, share.box(own, plane), field);
      display.add(field, share.channel(own));
    });
    intensity = display.mean_over_frames(frames, context.world);
    outputs.write([&](io::ResultFile& file) {
      file.write_whole<float>("/intensity", main.shape, intensity, {{"axes", "plane,channel,y,x"}});
      file.write_table("/depths", {std::ssize(depths)}, depths,
                       {{"axes", "plane"}, {"units", "m"}});
    });
  }

 private:
  std::vector<double> choose_depths(const holo::Optics& optics) {
    refuse_rivals({{"depths", !depths_.empty()}, {"disparities", !disparities_.empty()}},
                  "the planes");
    if (!depths_.empty()) {
      return parse_lengths(depths_, "--depths", holo::distance_range.least,
                           holo::distance_range.most);
    }
    if (disparities_.empty()) {
      disparities_ = pupil_.empty() ? std::vector<double>{-2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2}
                                    : std::vector{0.0};
    }
    std::vector<double> depths = disparities_;
    for (double& depth : depths) depth *= optics.depth_per_disparity();
    return depths;
  }

  [[nodiscard]] std::optional<holo::Pupil> pupil(const holo::Optics& optics) {
    if (pupil_.empty()) {
      refuse_idle({{"pupil-radius", pupil_radius_.has_value()}}, "without a pupil",
                  "add --pupil ROW,COLUMN");
      return std::nullopt;
    }
    pupil_radius_ = pupil_radius_.value_or(holo::Pupil{}.radius);
    const holo::Hogels& hogels = optics.hogels;
    if (std::min(pupil_[0], pupil_[1]) < 0 || pupil_[0] > hogels.down - 1 ||
        pupil_[1] > hogels.across - 1) {
      throw InputError(
          fmt::format("--pupil is {}, outside the views of {}.\nThey run from 0,0 to {},{}.",
                      fmt::join(pupil_, ","), data_, hogels.down - 1, hogels.across - 1));
    }
    return holo::Pupil{pupil_[0], pupil_[1], *pupil_radius_};
  }

  std::string data_;
  OutputSettings output_;
  Texts depths_;
  std::vector<double> disparities_;
  std::vector<double> pupil_;
  std::optional<double> pupil_radius_;
  std::optional<bool> phase_only_;
};

}  // namespace

Command holo_view_command() {
  return {"holo view", "Show what a hologram displays: a focal stack, or the view through a pupil",
          "holo.h5 --depths=-10mm,0mm,10mm -o focus.h5", make_job<HoloView>};
}

}  // namespace ff::jobs
