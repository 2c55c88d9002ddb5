#include <cmath>

#include "jobs/bench/relative_error.hpp"
#include "jobs/commands.hpp"
#include "jobs/demo/gallery.hpp"
#include "jobs/demo/tiles.hpp"
#include "jobs/output/outputs.hpp"
#include "jobs/program.hpp"
#include "jobs/report/markup.hpp"
#include "kernels/core/random.hpp"
#include "src/io/hdf5/hdf5_file.hpp"

namespace ff::jobs {
namespace {

Source array_in(const std::string& result, const std::string& dataset) {
  return io::Hdf5File(result).array(dataset);
}

/// The relative L2 distance of the magnitudes within a border, at the best overall brightness,
/// which coil maps and lasers leave open.
double percent_from(const ArraySource& result, const ArraySource& truth, Index border) {
  const auto values_of = [&](const ArraySource& array) {
    const Box box = without_border(array.shape(), border);
    return array.info().complex ? read_magnitudes(array, box) : read_values<float>(array, box);
  };
  std::vector<float> found = values_of(result);
  const std::vector<float> wanted = values_of(truth);
  const double gain = std::inner_product(found.begin(), found.end(), wanted.begin(), 0.0) /
                      std::inner_product(found.begin(), found.end(), found.begin(), 0.0);
  for (float& value : found) value *= static_cast<float>(gain);
  return 100 * relative_error(found, wanted);
}

/// Each scene simulates a flawed scan, and reconstructs it without and with its corrections.
class Scenes {
 public:
  Scenes(const Context& context, const Path& folder, bool overwrite)
      : context_(context), folder_(absolute(folder)), overwrite_(overwrite) {}

  Panel tomography() {
    const std::string scan =
        step("tomo_scan.h5", {"tomo", "simulate", "--object", "foam", "--shape", "8,384,384",
                              "--detector", "8,400", "--views", "600", "--center", "205.7",
                              "--photons", "30000", "--shifts", write_jitter(600)});
    const Texts recon{"tomo", "recon", scan, "--shape", "8,384,384", "--circular-mask"};
    const Source before =
        array_in(step("tomo_uncorrected.h5", recon, {"--center", "199.5", "--detector-tilt", "0"}),
                 "/volume");
    const Source after = array_in(reported(step("tomo.h5", recon, {"--align"})), "/volume");
    const Source truth = array_in(scan, "/truth");
    compare("tomo", *before, *after, *truth);
    return {"X-ray tomography",
            {slice_tile(*before), "Unknown axis, shaking stage"},
            {slice_tile(*after), "Centred and aligned"},
            slice_tile(*truth)};
  }

  Panel mri() {
    const std::string scan =
        step("mri_scan.h5", {"mri", "simulate", "--object", "fruit", "--shape", "256,256",
                             "--readouts", "89", "--snr", "100", "--delays=1.1,-0.7,0.4"});
    const Source before = array_in(step("mri_uncorrected.h5", {"mri", "recon", scan, "--method",
                                                               "gridding", "--delays", "off"}),
                                   "/image");
    const Source after = array_in(reported(step("mri.h5", {"mri", "recon", scan})), "/image");
    const Source truth = array_in(scan, "/truth");
    compare("mri", *before, *after, *truth);
    return {"Radial MRI",
            {slice_tile(*before), "Gradient delays, few spokes"},
            {slice_tile(*after), "Delays and coil maps found"},
            slice_tile(*truth)};
  }

  /// A density has no fixed rotation, so it is turned to the truth.
  Panel diffraction() {
    const std::string frames =
        step("emc_frames.h5", {"emc", "simulate", "--particle", "icosahedron", "--side", "48",
                               "--speckles", "5", "--frames", "1000", "--photons", "3000"});
    const std::string intensity =
        reported(step("emc.h5", {"emc", "recon", frames, "--num-div", "4"}));
    const std::string density =
        reported(step("emc_density.h5", {"emc", "phase", intensity, "--starts", "10"}));
    const std::string aligned =
        step("emc_aligned.h5", {"emc", "compare", density, frames}, {}, true);
    const Source correlation = array_in(aligned, "/correlation");
    const std::vector<float> shells =
        read_values<float>(*correlation, whole_box(correlation->shape()));
    summary_.push_back(fmt::format(
        "emc: the density has a mean FSC of {:.2f} with the truth",
        std::accumulate(shells.begin(), shells.end(), 0.0) / static_cast<double>(shells.size())));
    return {"Single-particle diffraction",
            {frames_tile(frames), "Frames of unknown orientation"},
            {surface_tile(*array_in(aligned, "/aligned")), "Oriented and phased"},
            surface_tile(*array_in(frames, "/true_density"))};
  }

  /// The truth is what a lens over all the views would show.
  Panel holography() {
    const std::string planes = "--disparities=-1.5,0,1.5";
    const std::string views =
        step("holo_views.h5", {"holo", "simulate", "--grid", "5,5", "--shape", "288,384", planes});
    const Texts make{"holo", "make", views, "--slm", "288,384", "--no-preview"};
    const auto shown = [&](const std::string& name, const Texts& settings) {
      return step(name + "_focus.h5", {"holo", "view", step(name + ".h5", make, settings), planes});
    };
    const Source before =
        array_in(shown("holo_uncorrected", {"--encoding", "phase"}), "/intensity");
    const Source after = array_in(
        reported(shown("holo", {"--encoding", "optimized", "--frames", "6"})), "/intensity");
    const Source truth = array_in(views, "/truth");
    constexpr Index border = 24;  // it takes the spare light
    compare("holo", *before, *after, *truth, border);
    return {"Light-field holography",
            {light_tile(*before, 1, border), "A modulator that shows only the phase"},
            {light_tile(*after, 1, border), "Frames fitted to it; the middle in focus"},
            light_tile(*truth, 1, border)};
  }

  [[nodiscard]] const Texts& summary() const { return summary_; }

  /// Has rank 0 write a file of the folder.
  std::string write_text(const std::string& name, const std::string& text) const {
    const io::PendingFile file(folder_ / name, job_tag(context_.ranks));
    if (context_.ranks.rank() == 0) file.write_whole(text, overwrite_);
    context_.ranks.barrier();  // a rank that left would remove the temporary file
    return file.destination();
  }

 private:
  /// Runs a command that writes `name` in the folder, and returns that file.
  std::string step(const std::string& name, Texts arguments, const Texts& settings = {},
                   bool silently = false) const {
    arguments.insert(arguments.end(), settings.begin(), settings.end());
    std::string file = folder_ / name;
    arguments.insert(arguments.end(), {"-o", file, overwrite_ ? "--overwrite" : "--no-overwrite"});
    if (!silently) context_.log.note("\n== {} {}: {}", arguments[0], arguments[1], name);
    context_.transcript->notes.clear();  // each step has a record of its own
    context_.transcript->warnings.clear();
    Context own = context_;
    if (silently) own.log = {};
    run_step(own, arguments);
    return file;
  }

  std::string reported(const std::string& result) const {
    step(Path(result).filename().replace_extension(".html"), {"report", result}, {}, true);
    return result;
  }

  /// How far each view's picture has moved along its rows.
  std::string write_jitter(Index views) const {
    constexpr double rms = 2;
    std::string lines = "column\n";
    for (Index view = 0; view < views; ++view)
      lines += fmt::format("{:.3f}\n", rms * normal(random_words(1, 0, view)));
    return write_text("tomo_jitter.txt", lines);
  }

  void compare(const std::string& problem, const ArraySource& before, const ArraySource& after,
               const ArraySource& truth, Index border = 0) {
    summary_.push_back(
        fmt::format("{}: {:.1f} % from the truth, and {:.1f} % without its corrections", problem,
                    percent_from(after, truth, border), percent_from(before, truth, border)));
  }

  const Context& context_;
  Path folder_;
  bool overwrite_;
  Texts summary_;
};

class Demo final : public Job {
 public:
  void declare(Options& options) override {
    options.heading("Output");
    options.add("folder", folder_, "Where results and pictures go").positional().path();
    options.add("overwrite", overwrite_, "Replace the results of an earlier demo");
  }

  void run(const Context& context) override {
    const std::string picture = "demo.svg";
    if (context.ranks.rank() == 0) {
      create_folder(folder_);
      io::PendingFile(Path(folder_) / picture, 0).check(overwrite_);
    }
    context.ranks.barrier();
    Scenes scenes(context, folder_, overwrite_);
    const std::string file =
        scenes.write_text(picture, draw_gallery({scenes.tomography(), scenes.mri(),
                                                 scenes.diffraction(), scenes.holography()}));
    context.log.note("");
    for (const std::string& line : scenes.summary()) context.log.answer("{}", line);
    context.log.answer("open {} in a browser; the .html files beside it report on each result",
                       file);
  }

 private:
  std::string folder_ = "fourfold-demo";
  bool overwrite_ = false;
};

}  // namespace

Command demo_command() {
  return {"demo",
          "Simulate four flawed scans, reconstruct them, and draw the results beside the truth",
          "my-demo", make_job<Demo>};
}

}  // namespace ff::jobs
