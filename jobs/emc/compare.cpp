#include "jobs/commands.hpp"
#include "jobs/emc/results.hpp"
#include "jobs/output/result_job.hpp"
#include "src/core/memory_plan.hpp"
#include "src/emc/alignment.hpp"
#include "src/emc/formats/model_files.hpp"
#include "src/emc/phase/shell_correlation.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {
namespace {

using emc::Volumes;

emc::Volume volume_of(const Volumes& volumes, Index mode) {
  return {volumes.grid, volumes.mode(mode)};
}

class EmcCompare final : public ResultJob {
 public:
  void declare(Options& options) override {
    options.add("first", first_, "An intensity or a density, which is rotated")
        .positional()
        .path()
        .required();
    options.add("second", second_, "The one that it is compared with")
        .positional()
        .path()
        .required();
    output_.declare(options, "/aligned as .npy");
    options.heading("Comparison");
    options.add("shells", shells_, "The first and the last shell (default: those that both fill)")
        .shown_as("FIRST:LAST");
    options.add("modes", modes_, "Which mode of each (default: the best pair)")
        .shown_as("I,J")
        .length({2})
        .within(0, 1e6);
    options.add("voxel-size", voxel_size_, "In 1/angstrom (default: as recorded with either)")
        .within(1e-12, 1e12);
  }

  void run(const Context& context) override {
    const bool densities = emc::names_density(first_) || emc::names_density(second_);
    const Volumes first =
        densities ? read_density(first_) : emc::read_volumes(first_, false, false);
    const Volumes second =
        densities ? read_density(second_) : emc::read_volumes(second_, false, false);
    const std::vector<Shape> pairs = pairs_of(first, second);
    const Range shells = choose_shells(first, second, pairs);
    choose_voxel_size(context.log, first, second);
    const Index bytes = first.mode(0).bytes() + 4 * second.mode(0).bytes();
    check_memory(context,
                 [&](int ranks) { return std::vector(ranks, RankPlan{"both volumes", bytes}); });
    const Index side = (densities ? densities_[1] : second).grid.side;
    const Shape shape{1, side, side, side};
    const MainArray main =
        densities
            ? density_array("/aligned", shape, densities_[1].voxel_size, shells)
            : MainArray{.dataset = "/aligned",
                        .shape = shape,
                        .preview = io::write_log_preview,
                        .attributes = volume_attributes(second.grid, voxel_size_.value_or(0))};
    std::optional<Outputs> outputs;
    if (!output_.output.empty()) {
      outputs.emplace(context, output_, main);
    } else {
      refuse_idle({{"export", !output_.exports.empty()}}, "without a result file", "add -o out.h5");
    }
    if (output_.dry_run) return;

    std::optional<emc::Alignment> best;
    std::vector<float> aligned;
    for (const Shape& pair : pairs) {
      emc::Alignment found =
          align(context.device(), volume_of(first, pair[0]), volume_of(second, pair[1]), shells);
      emc::DensityMatch match;
      if (densities) {
        match = match_densities(context.device(), volume_of(densities_[0], pair[0]),
                                volume_of(densities_[1], pair[1]), found.rotation, shells);
        found = {found.rotation, match.correlations};
      }
      if (pairs.size() > 1)
        context.log.answer("modes {} and {}: mean correlation {:.4f}", pair[0], pair[1],
                           found.mean());
      if (best && best->mean() >= found.mean()) continue;
      best = found;
      modes_ = pair;
      aligned = std::move(match.aligned);
    }
    const double limit = report(context.log, *best, shells);
    if (!outputs) return;
    outputs->write_alone([&](io::ResultFile& file) {
      write_shells(file, shells);
      file.write_table("/correlation", {shells.size()}, best->correlations, {{"axes", "shell"}});
      file.write_table("/rotation", {4}, {best->rotation.begin(), best->rotation.end()},
                       {{"axes", "component"}});
      file.write_table("/resolution_shell", {}, {limit}, {});
      if (voxel_size_)
        file.write_table("/resolution", {}, {1 / (limit * *voxel_size_)}, {{"units", "angstrom"}});
      if (!densities) aligned = rotated(volume_of(first, modes_[0]), best->rotation, second.grid);
      file.write_whole<float>("/aligned", shape, view_of(aligned), main.attributes);
    });
  }

 private:
  /// Keeps the density, and returns its intensity.
  Volumes read_density(const std::string& name) {
    std::optional<Range> phased;
    densities_.push_back(emc::read_densities(name, phased));
    if (phased)
      phased_ = {std::max(phased_.begin, phased->begin), std::min(phased_.end, phased->end)};
    return intensity_of_densities(densities_.back());
  }

  [[nodiscard]] std::vector<Shape> pairs_of(const Volumes& first, const Volumes& second) const {
    if (!modes_.empty() && (modes_[0] >= first.modes || modes_[1] >= second.modes)) {
      throw InputError(fmt::format("{} has {} mode(s) and {} has {}.\n--modes counts them from 0.",
                                   first.name, first.modes, second.name, second.modes));
    }
    if (!modes_.empty()) return {modes_};
    std::vector<Shape> pairs(first.modes * second.modes);
    for (Index i = 0; i < std::ssize(pairs); ++i) pairs[i] = {i / second.modes, i % second.modes};
    return pairs;
  }

  Range choose_shells(const Volumes& first, const Volumes& second,
                      const std::vector<Shape>& pairs) {
    const auto end = static_cast<Index>(std::min(reach_of(first.grid), reach_of(second.grid)));
    if (!shells_.empty()) return emc::parse_shells(shells_, {1, end + 1});
    Range longest;
    for (const Shape& pair : pairs) {
      const Range one = measured_shells(volume_of(first, pair[0]));
      const Range other = measured_shells(volume_of(second, pair[1]));
      const Range both{std::max({one.begin, other.begin, phased_.begin}),
                       std::min({one.end, other.end, phased_.end})};
      if (both.size() > longest.size()) longest = both;
    }
    if (longest.empty()) {
      throw InputError(
          fmt::format("{} and {} have no shell that both fill.\nChoose some with --shells.",
                      first.name, second.name));
    }
    shells_ = fmt::format("{}:{}", longest.begin, longest.end - 1);
    return longest;
  }

  void choose_voxel_size(const Log& log, const Volumes& first, const Volumes& second) {
    const auto [least, most] = std::minmax(first.voxel_size, second.voxel_size);
    if (least > 0 && most > 1.01 * least) {
      log.warn(
          "the voxels are {:.4g} and {:.4g} per angstrom, but are compared as if they were equal",
          first.voxel_size, second.voxel_size);
    }
    if (!voxel_size_ && most > 0) voxel_size_ = most;
  }

  /// Returns the shell up to which the correlation holds.
  [[nodiscard]] double report(const Log& log, const emc::Alignment& alignment, Range shells) const {
    log.answer("shell  correlation");
    for (Index i = 0; i < shells.size(); ++i)
      log.answer("{:5}  {:11.4f}", shells.begin + i, alignment.correlations[i]);
    log.answer("mean correlation over shells {}: {:.4f}", shells_, alignment.mean());
    const std::optional<double> fall = emc::first_fall(alignment.correlations, 0.5);
    const double limit = static_cast<double>(shells.begin) + fall.value_or(shells.size() - 1);
    const std::string place = fmt::format(
        "shell {:.1f}{}", limit,
        voxel_size_ ? fmt::format(", {:.4g} angstrom", 1 / (limit * *voxel_size_)) : "");
    if (!fall) {
      log.answer("resolution: {} or better; the correlation stays over 0.5", place);
    } else {
      log.answer("resolution: {}{}, where the correlation is under 0.5",
                 *fall == 0 ? "worse than " : "", place);
    }
    if (alignment.chance > 0.25 && 2 * alignment.chance > alignment.mean()) {
      log.warn(
          "the volumes correlate by {:.2f} in any orientation, through their radial fall-off "
          "alone. They are nearly spherical, so this resolution says little",
          alignment.chance);
    }
    return limit;
  }

  std::string first_;
  std::string second_;
  std::string shells_;
  Shape modes_;
  std::optional<double> voxel_size_;
  std::vector<Volumes> densities_;
  Range phased_{0, emc::ModelGrid::longest_side};  ///< the shells that both were phased in
};

}  // namespace

Command emc_compare_command() {
  return {"emc compare", "Align two intensities or densities, and correlate them shell by shell",
          "odd.h5 even.h5 --shells 4:18 -o cc.h5", make_job<EmcCompare>};
}

}  // namespace ff::jobs
