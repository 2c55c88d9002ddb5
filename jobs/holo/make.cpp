#include "jobs/commands.hpp"
#include "jobs/holo/exports.hpp"
#include "jobs/holo/files.hpp"
#include "jobs/holo/optics_record.hpp"
#include "jobs/output/history.hpp"
#include "jobs/output/result_job.hpp"
#include "src/io/image/image_file.hpp"

namespace ff::jobs {
namespace {

/// Each rank writes the levels of its own fields, which the encoding may change.
template <class Level>
void write_encoded(const Context& context, const holo::Plan& plan, const View<Complex>& fields,
                   io::ResultFile& file) {
  const holo::Encoding encoding = *plan.settings.coding.encoding;
  const holo::Encoder encoder(plan.optics, encoding, plan.modulator, plan.share, fields,
                              context.ranks);
  const Shape plane = encoded_shape(encoding, plan.optics.hogels.plane());
  file.create<Level>("/encoded", {plan.settings.frames, plan.optics.channels(), plane[0], plane[1]},
                     {{"axes", "frame,channel,y,x"}, {"encoding", method_of(encoding).name}});
  const Array<Level> levels(plan.share.size() == 0 ? Shape{0} : plane, context.device());
  for (Index own = 0; own < plan.share.size(); ++own) {
    encoder.encode<Level>(own, levels);
    file.write_part<Level>("/encoded", plan.share.box(own, plane), levels);
  }
}

class HoloMake final : public ResultJob {
 public:
  void declare(Options& options) override {
    files_.declare(options);
    settings_.declare(options);
    options.add("merge", merge_,
                "Export the colours in one picture (default: on, or as the XML says)");
    output_.declare(options, "/field as .npy or .ohc, or /encoded as .png or .bmp").required();
  }

  void run(const Context& context) override {
    holo::LightField views = files_.open(settings_);
    settings_.coding.needs_levels = std::ranges::any_of(output_.exports, io::has_image_extension);
    settings_.seed = output_.seed;
    settings_.preview = output_.preview;
    const holo::Plan plan = holo::plan(context, std::move(views), settings_);
    settings_ = plan.settings;
    holo::Result result;
    write(
        context, main_array(plan, result.preview),
        [&](ArraySink& fields) { result = holo::reconstruct(context, plan, fields); },
        [&](io::ResultFile& file) {
          write_optics(file, plan.optics);
          file.write_table("/power", {plan.optics.channels()}, result.powers,
                           {{"axes", "channel"}});
          if (settings_.coding.fits()) write_history(file, result.history);
          if (!settings_.coding.encoding) return;
          (is_wide(plan.modulator)
               ? write_encoded<std::uint16_t>
               : write_encoded<std::uint8_t>)(context, plan, result.fields, file);
        });
  }

 private:
  [[nodiscard]] bool is_resumable() const override { return true; }

  MainArray main_array(const holo::Plan& plan, const Array<float>& preview) {
    const std::optional<holo::OpenholoConfig>& xml = files_.xml;
    const holo::Optics& optics = plan.optics;
    merge_ = merge_.value_or(!xml || xml->merge);
    MainArray main = hologram_array(
        optics, settings_.frames,
        {is_wide(plan.modulator), *merge_, xml && xml->mirror_rows, xml && xml->mirror_columns});
    preview_light(main, preview);
    main.preview_bytes = std::ssize(plan.preview_shots()) * optics.channels() *
                         optics.hogels.height * optics.hogels.width * Index{sizeof(float)};
    main.attributes = field_attributes(optics, settings_.coding.phase_only());
    main.described_by_all = settings_.coding.encoding.has_value();
    return main;
  }

  HoloFiles files_;
  holo::Settings settings_;
  std::optional<bool> merge_;
};

}  // namespace

Command holo_make_command() {
  return {"holo make", "Make a hologram from the views of a light field",
          "views/ --pitch 8um --distance 20mm --export slm.png -o holo.h5", make_job<HoloMake>};
}

}  // namespace ff::jobs
