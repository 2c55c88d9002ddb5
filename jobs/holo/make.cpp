#include <fmt/ranges.h>

#include "comm/time_account.hpp"
#include "jobs/commands.hpp"
#include "jobs/holo/encoding_settings.hpp"
#include "jobs/holo/exports.hpp"
#include "jobs/holo/input_settings.hpp"
#include "jobs/holo/optics_record.hpp"
#include "jobs/holo/planes.hpp"
#include "jobs/host_plan.hpp"
#include "jobs/iterations.hpp"
#include "kernels/holo/pixels.hpp"
#include "src/holo/display.hpp"
#include "src/holo/gerchberg_saxton.hpp"

namespace ff::jobs {
namespace {

/// The ray plane between its neighbours at one pixel of disparity, and the middle view.
std::vector<holo::Shot> preview_shots(const holo::Optics& optics) {
  const double depth = optics.depth_per_disparity();
  const holo::Pupil middle{0.5 * (optics.hogels.down - 1), 0.5 * (optics.hogels.across - 1)};
  return {{-depth}, {0}, {depth}, {0, middle}};
}

class HoloMake final : public Job {
 public:
  void declare(Options& options) override {
    input_.declare(options);
    output_.declare(options, "/field as .npy or .ohc, or /encoded as .png or .bmp").required();
    options.heading("Modulator");
    options.add("frames", frames_, "Holograms with independent phases, to be shown in quick turn")
        .within(1, 100000);
    coding_.declare(options);
  }

  [[nodiscard]] bool keeps_checkpoints() const override { return !output_.dry_run; }

  void run(const Context& context) override {
    coding_.complete(context.console, output_.exports);
    context.checkpoints->open(output_);
    const HoloInput input = input_.open(context.console, coding_.phase_only());
    const holo::Optics& optics = input.optics;
    const holo::Modulator modulator =
        coding_.modulator(context.console, optics, *input_.random_phase);
    if (frames_ > 1 && !*input_.random_phase) {
      context.console.warn("without --random-phase all frames are the same.");
    }
    const Index synthesis_bytes = holo::Synthesis::bytes(optics);
    const holo::Share share = plan_planes(
        context, optics.channels(), frames_, output_.dry_run,
        [&](const holo::Share& planes) { return peak_bytes(input, planes, synthesis_bytes); });
    Array<float> picture;
    MainArray main = hologram_array(optics, frames_, picture_style(input, modulator));
    preview_light(main, picture);
    main.preview_bytes = std::ssize(preview_shots(optics)) * optics.channels() *
                         optics.hogels.height * optics.hogels.width * Index{sizeof(float)};
    Outputs outputs(context, output_, main);
    if (output_.dry_run) return count_host_memory(context, input.views, share.channels());

    const Shape plane = optics.hogels.plane();
    const Array<Complex> fields =
        zeros<Complex>({share.size(), plane[0], plane[1]}, context.device());
    History history;
    if (!context.checkpoints->holds("holograms"))
      history = synthesise(context, input, share, fields);
    const CheckpointSection kept = context.checkpoints->keep("holograms", [&](State& state) {
      holo::visit_planes(state, fields, context.world);
      history.visit(state);
    });
    if (output_.preview) picture = show(context, optics, share, fields);
    const std::vector<double> powers = channel_powers(context, optics, share, fields);
    outputs.write([&](io::ResultFile& file) {
      create_hologram(file, optics, frames_, coding_.phase_only());
      for (Index own = 0; own < share.size(); ++own) {
        file.write_part<Complex>("/field", share.box(own, plane), holo::plane_of(fields, own));
      }
      file.write_table("/power", {optics.channels()}, powers, {{"axes", "channel"}});
      if (iterates()) write_history(file, history);
      if (coding_.encoding) coding_.write(context, optics, modulator, share, fields, file);
    });
  }

 private:
  static void count_host_memory(const Context& context, const holo::ChosenViews& views,
                                Range channels) {
    context.host->chunks += io::ReadPlan::bytes({views.reads(channels)}, context.world, true);
    context.host->add_passing(views.decoding_bytes() +
                              (context.device() == Device::cpu ? 0 : views.bytes(channels)));
  }

  [[nodiscard]] bool iterates() const {
    return coding_.encoding == holo::Encoding::gerchberg_saxton;
  }

  [[nodiscard]] History synthesise(const Context& context, const HoloInput& input,
                                   const holo::Share& share, const View<Complex>& fields) const {
    holo::ViewSamples views = timed(Activity::reading, [&] {
      return input.views.load(share.channels(), context.device(), context.world);
    });
    views.shift = static_cast<float>(input_.ray_plane);
    holo::Synthesis synthesis(input.optics, context.device());
    if (!context.checkpoints->holds("fitting"))
      make_planes(context, synthesis, views, share, fields);
    if (!iterates()) return {};
    holo::GerchbergSaxton method(synthesis, views, share, fields, context.world);
    return run_iterations(context, method, "Gerchberg-Saxton", *coding_.iterations, "fitting");
  }

  void make_planes(const Context& context, holo::Synthesis& synthesis,
                   const holo::ViewSamples& views, const holo::Share& share,
                   const View<Complex>& fields) const {
    std::vector<float> made(share.size());
    const CheckpointSection kept = context.checkpoints->keep("making", [&](State& state) {
      holo::visit_planes(state, fields, context.world);
      state.array("made", view_of(made),
                  Space::stacked({share.size()}, Device::cpu, context.world));
    });
    for_each_plane(context, "holograms", std::ranges::count(made, 0), [&](Index) {
      const Index own = std::ranges::find(made, 0) - made.begin();
      made[own] = 1;
      const Index channel = share.channel(own);
      synthesis.make(*input_.random_phase ? views.rays(channel, share.frame(own), output_.seed)
                                          : views.rays(channel),
                     channel, holo::plane_of(fields, own));
    });
  }

  [[nodiscard]] Array<float> show(const Context& context, const holo::Optics& optics,
                                  const holo::Share& share, const View<Complex>& fields) const {
    holo::Display display(optics, preview_shots(optics), coding_.phase_only(), context.device());
    for_each_plane(context, "preview", share.size(), [&](Index own) {
      display.add(holo::plane_of(fields, own), share.channel(own));
    });
    return display.mean_over_frames(frames_, context.world);
  }

  /// A phase-only modulator passes all light, so its lasers must set the colours' balance.
  [[nodiscard]] std::vector<double> channel_powers(const Context& context,
                                                   const holo::Optics& optics,
                                                   const holo::Share& share,
                                                   const View<Complex>& fields) const {
    std::vector<double> powers(optics.channels());
    for (Index own = 0; own < share.size(); ++own) {
      powers[share.channel(own)] += holo::mean_power(holo::plane_of(fields, own)) / optics.white() /
                                    static_cast<double>(frames_);
    }
    powers = context.world.allreduce_each(powers);
    if (coding_.phase_only() && powers.size() > 1) {
      context.console.note("light the colours with powers in the ratio {:.3g}",
                           fmt::join(powers, " : "));
    }
    return powers;
  }

  [[nodiscard]] PictureStyle picture_style(const HoloInput& input,
                                           const holo::Modulator& modulator) {
    const std::optional<holo::OpenholoConfig>& xml = input.config;
    coding_.merge = coding_.merge.value_or(!xml || xml->merge);
    return {is_wide(modulator), *coding_.merge, xml && xml->mirror_rows,
            xml && xml->mirror_columns};
  }

  /// The fields stay, while synthesis, the preview and the encoding come and go.
  [[nodiscard]] Index peak_bytes(const HoloInput& input, const holo::Share& share,
                                 Index synthesis_bytes) const {
    const holo::Optics& optics = input.optics;
    const Index plane = element_count(optics.hogels.plane()) * Index{sizeof(Complex)};
    return share.size() * plane +
           std::max({input.views.bytes(share.channels()) + synthesis_bytes +
                         (iterates() ? share.channels().size() * plane : 0),
                     output_.preview ? holo::Display::bytes(optics, preview_shots(optics)) : 0,
                     coding_.encoding
                         ? holo::Encoder::bytes(*coding_.encoding, optics.hogels.plane())
                         : 0});
  }

  HoloInputSettings input_;
  OutputSettings output_;
  EncodingSettings coding_;
  Index frames_ = 1;
};

}  // namespace

Command holo_make_command() {
  return {"holo make", "Make a hologram from the views of a light field",
          "views/ --pitch 8um --distance 20mm --export slm.png -o holo.h5", make_job<HoloMake>};
}

}  // namespace ff::jobs
