#include <cmath>

#include "jobs/commands.hpp"
#include "jobs/program.hpp"
#include "src/io/hdf5_file.hpp"

namespace ff::jobs {
namespace {

/// The relative L2 distance.
double error_against(const io::ArraySource& result, const io::ArraySource& truth) {
  ensure(result.shape() == truth.shape(), "a result must have its truth's shape");
  const std::vector<float> values = io::read_values<float>(result, whole_box(result.shape()));
  const std::vector<float> right = io::read_values<float>(truth, whole_box(truth.shape()));
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    difference += std::pow(values[i] - right[i], 2);
    norm += std::pow(right[i], 2);
  }
  return std::sqrt(difference / norm);
}

class Demo final : public Job {
 public:
  void declare(Options& options) override {
    options.add("folder", folder_, "Where results and pictures go")
        .positional()
        .path()
        .shown_as("DIR");
    options.add("overwrite", overwrite_, "Replace the results of an earlier demo");
  }

  void run(const Context& context) override {
    std::error_code failure;
    if (context.world.rank() == 0) std::filesystem::create_directories(folder_, failure);
    if (failure) {
      throw InputError(fmt::format("cannot create the folder {}: {}.\nName another.", folder_,
                                   failure.message()));
    }
    context.world.barrier();

    const std::string scan =
        step(context, "tomo_scan.h5", {"tomo", "simulate", "--center", "131.2"});
    const std::vector<std::pair<std::string, Texts>> methods{
        {"fbp", {"--filter", "shepp-logan"}}, {"cgls", {"--iterations", "15", "--min", "0"}}};
    Texts report;
    for (const auto& [method, settings] : methods) {
      Texts arguments{"tomo", "recon", scan, "--method", method};
      arguments.insert(arguments.end(), settings.begin(), settings.end());
      io::Path result = step(context, fmt::format("tomo_{}.h5", method), arguments);
      const double error = error_against(*io::Hdf5File(result).array("/volume"),
                                         *io::Hdf5File(scan).array("/truth"));
      report.push_back(fmt::format("tomo {}: {:.1f} % from the truth; see {}", method, 100 * error,
                                   result.replace_extension(".png").string()));
    }
    context.console.note("");
    for (const std::string& line : report) context.console.answer("{}", line);
  }

 private:
  /// Runs a command that writes `name` in the folder, and returns that file.
  [[nodiscard]] std::string step(const Context& context, const std::string& name,
                                 Texts arguments) const {
    std::string file = (std::filesystem::absolute(folder_) / name).string();
    arguments.insert(arguments.end(), {"-o", file, overwrite_ ? "--overwrite" : "--no-overwrite"});
    context.console.note("\n== {} {}: {}", arguments[0], arguments[1], name);
    run_step(context, arguments);
    return file;
  }

  std::string folder_ = "fourfold-demo";
  bool overwrite_ = false;
};

}  // namespace

Command demo_command() {
  return {"demo", "Simulate a scan, reconstruct it, and report the error against the truth",
          "my-demo", make_job<Demo>};
}

}  // namespace ff::jobs
