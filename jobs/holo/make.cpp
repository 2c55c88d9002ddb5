#include "jobs/commands.hpp"
#include "jobs/holo/exports.hpp"
#include "jobs/holo/files.hpp"
#include "jobs/output/result_job.hpp"
#include "src/holo/datasets.hpp"
#include "src/holo/formats/hologram_files.hpp"
#include "src/io/image/image_file.hpp"

namespace ff::jobs {
namespace {

/// Frames of an earlier export would be shown among these.
void warn_of_leftovers(const Log& log, const MainArray& main, const Path& name) {
  std::error_code ignored;
  const auto format = main.formats.find(lower_case(name.extension()));
  if (format == main.formats.end() || !is_directory(absolute(name).parent_path(), ignored)) return;
  std::set<Path> others = holo::numbered_exports(name);
  for (const FileWriter& writer : format->second())
    others.erase(name.parent_path() / (writer.prefix + name.stem().string() + writer.suffix +
                                       name.extension().string()));
  if (others.empty()) return;
  log.warn(
      "{} file(s) such as {} are named like this export's frames, but are not among them. Delete "
      "them, or `holo view` may show them too.",
      others.size(), others.begin()->string());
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
    settings_.needs_levels = std::ranges::any_of(output_.exports, io::has_image_extension);
    settings_.seed = output_.seed;
    settings_.preview = output_.preview;
    const holo::Plan plan = holo::plan(context, std::move(views), settings_);
    settings_ = plan.settings;
    holo::Result result;
    const MainArray main = main_array(plan, result.preview);
    if (context.ranks.rank() == 0 && output_.export_prefix.empty()) {
      for (const std::string& name : output_.exports) warn_of_leftovers(context.log, main, name);
    }
    write(
        context, main,
        [&](ArraySink& fields) { result = holo::reconstruct(context, plan, fields); },
        [&](io::ResultFile& file) { write_result(file, plan, result); });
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
    const holo::Viewing viewing = plan.preview();
    preview_light(main, preview, binned_border(plan.border(), viewing, optics));
    main.preview_bytes = element_count(viewing.shape(optics)) * Index{sizeof(float)};
    main.attributes = field_attributes(plan);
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
          "views/ --slm 1080,1920 --frames 8 --export slm.png -o holo.h5", make_job<HoloMake>};
}

}  // namespace ff::jobs
