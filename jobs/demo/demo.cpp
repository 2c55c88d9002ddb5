#include <cmath>

#include "jobs/bench/relative_error.hpp"
#include "jobs/commands.hpp"
#include "jobs/demo/demo_sheet.hpp"
#include "jobs/output/outputs.hpp"
#include "jobs/program.hpp"
#include "src/io/hdf5/hdf5_file.hpp"

namespace ff::jobs {
namespace {

std::vector<float> values_of(const ArraySource& array) {
  const Box all = whole_box(array.shape());
  return array.info().complex ? read_magnitudes(array, all) : read_values<float>(array, all);
}

/// The relative L2 distance. Of complex values the magnitudes count, since coil maps have a free
/// phase.
double error_against(const ArraySource& result, const ArraySource& truth) {
  return relative_error(values_of(result), values_of(truth));
}

struct Showing {
  std::string problem;
  std::string dataset;
  Texts simulation;
  std::vector<std::pair<std::string, Texts>> methods;
};

class Demo final : public Job {
 public:
  void declare(Options& options) override {
    options.heading("Output");
    options.add("folder", folder_, "Where results and pictures go").positional().path();
    options.add("overwrite", overwrite_, "Replace the results of an earlier demo");
  }

  void run(const Context& context) override {
    const io::PendingFile sheet(absolute(Path(folder_)) / "demo.png", job_tag(context.ranks));
    if (context.ranks.rank() == 0) {
      create_folder(folder_);
      sheet.check(overwrite_);
    }
    context.ranks.barrier();

    Texts report;
    show(context,
         {"tomo",
          "/volume",
          {"--center", "131.2"},
          {{"fbp", {"--filter", "shepp-logan"}}, {"cgls", {"--iterations", "15", "--min", "0"}}}},
         report);
    show(context,
         {"mri", "/image", {"--readouts", "64"}, {{"gridding", {}}, {"cg", {}}, {"tv", {}}}},
         report);
    show_emc(context, report);
    show_holo(context, report);
    if (context.ranks.rank() == 0) write_sheet(sheet);
    context.ranks.barrier();  // a rank that left would remove the temporary file
    report.push_back(fmt::format("the four truths, and below them their results, are in {}",
                                 sheet.destination().string()));
    context.log.note("");
    for (const std::string& line : report) context.log.answer("{}", line);
  }

 private:
  /// Simulates a problem, reconstructs it by each method, and adds a line on each to the report.
  void show(const Context& context, const Showing& showing, Texts& report) const {
    const std::string& problem = showing.problem;
    const std::string scan =
        step(context, problem + "_scan.h5", {problem, "simulate"}, showing.simulation);
    for (const auto& [method, settings] : showing.methods) {
      Path result = step(context, fmt::format("{}_{}.h5", problem, method),
                         {problem, "recon", scan, "--method", method}, settings);
      const double error = error_against(*io::Hdf5File(result).array(showing.dataset),
                                         *io::Hdf5File(scan).array("/truth"));
      report.push_back(fmt::format("{} {}: {:.1f} % from the truth; see {}", problem, method,
                                   100 * error, result.replace_extension(".png").string()));
    }
  }

  /// A density has no fixed rotation or scale, so it is correlated with the truth.
  void show_emc(const Context& context, Texts& report) const {
    const std::string frames = step(
        context, "emc_frames.h5", {"emc", "simulate"},
        {"--particle", "icosahedron", "--side", "32", "--frames", "1000", "--photons", "3000"});
    const std::string model =
        step(context, "emc_recon.h5", {"emc", "recon", frames}, {"--num-div", "4"});
    const std::string density =
        step(context, "emc_density.h5", {"emc", "phase", model}, {"--starts", "10"});
    Context silent = context;
    silent.log = {};
    Path aligned = step(silent, "emc_aligned.h5", {"emc", "compare", density, frames}, {});
    const std::vector<float> shells = values_of(*io::Hdf5File(aligned).array("/correlation"));
    report.push_back(fmt::format(
        "emc: the density has a mean FSC of {:.2f} with the truth; see {}",
        std::accumulate(shells.begin(), shells.end(), 0.0) / static_cast<double>(shells.size()),
        aligned.replace_extension(".png").string()));
  }

  /// The truth is what a lens over all the views would show.
  void show_holo(const Context& context, Texts& report) const {
    const Texts planes{"--disparities=-1,0,1"};
    const std::string views = step(context, "holo_views.h5", {"holo", "simulate"}, planes);
    const std::string hologram = step(context, "holo_field.h5", {"holo", "make", views},
                                      {"--distance", "10mm", "--frames", "2", "--no-preview"});
    Path stack = step(context, "holo_focus.h5", {"holo", "view", hologram}, planes);
    const double error = error_against(*io::Hdf5File(stack).array("/intensity"),
                                       *io::Hdf5File(views).array("/truth"));
    report.push_back(fmt::format("holo: the focal stack is {:.1f} % from the truth; see {}",
                                 100 * error, stack.replace_extension(".png").string()));
  }

  void write_sheet(const io::PendingFile& file) const {
    const auto tile = [&](const char* name, const char* dataset) {
      return first_tile(Path(folder_) / name, dataset);
    };
    io::write_png(sheet_of({{tile("tomo_scan.h5", "/truth"), tile("mri_scan.h5", "/truth"),
                             projection_tile(Path(folder_) / "emc_frames.h5", "/true_density"),
                             tile("holo_views.h5", "/truth")},
                            {tile("tomo_cgls.h5", "/volume"), tile("mri_tv.h5", "/image"),
                             projection_tile(Path(folder_) / "emc_aligned.h5", "/aligned"),
                             tile("holo_focus.h5", "/intensity")}}),
                  file.temporary());
    file.commit(overwrite_);
  }

  /// Runs a command that writes `name` in the folder, and returns that file.
  [[nodiscard]] std::string step(const Context& context, const std::string& name, Texts arguments,
                                 const Texts& settings) const {
    arguments.insert(arguments.end(), settings.begin(), settings.end());
    std::string file = (std::filesystem::absolute(folder_) / name).string();
    arguments.insert(arguments.end(), {"-o", file, overwrite_ ? "--overwrite" : "--no-overwrite"});
    context.log.note("\n== {} {}: {}", arguments[0], arguments[1], name);
    run_step(context, arguments);
    return file;
  }

  std::string folder_ = "fourfold-demo";
  bool overwrite_ = false;
};

}  // namespace

Command demo_command() {
  return {"demo", "Simulate scans, reconstruct them, and report the errors against the truth",
          "my-demo", make_job<Demo>};
}

}  // namespace ff::jobs
