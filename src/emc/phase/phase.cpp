#include "src/emc/phase/phase.hpp"

#include <numbers>

#include "kernels/core/device.hpp"
#include "kernels/core/elementwise.hpp"
#include "src/core/memory_plan.hpp"
#include "src/core/quantile.hpp"
#include "src/emc/alignment.hpp"
#include "src/emc/phase/density_aligner.hpp"
#include "src/emc/phase/start_batch.hpp"

namespace ff::emc {
namespace {

/// Fills in the modes, and the shells that all of them have. Modes that hold nothing are left out.
void choose_modes(const Log& log, PhasePlan& plan) {
  const Volumes& volumes = plan.intensity->volumes();
  PhaseSettings& settings = plan.settings;
  if (settings.mode >= volumes.modes)
    throw InputError(
        fmt::format("{} has {} mode(s).\n--mode counts them from 0.", volumes.name, volumes.modes));
  std::vector<Index> firsts;
  std::vector<Index> ends;
  for (Index mode = settings.mode.value_or(0); mode <= settings.mode.value_or(volumes.modes - 1);
       ++mode) {
    const Range own = plan.intensity->measured_shells(mode);
    if (own.size() < 2) continue;
    plan.modes.push_back(mode);
    firsts.push_back(own.begin);
    ends.push_back(own.end);
  }
  if (plan.modes.empty())
    throw InputError(fmt::format(
        "{} has no measured shells: it is 0, negative or masked nearly everywhere.\nName an "
        "intensity, and check that --mask marks what was not measured.",
        volumes.name));
  if (!settings.mode && std::ssize(plan.modes) < volumes.modes)
    log.warn(
        "{} of the {} modes have no measured shells, and are left out; /modes lists the others",
        volumes.modes - std::ssize(plan.modes), volumes.modes);
  if (settings.shells.empty())
    settings.shells = fmt::format("{}:{}", quantile(firsts, 0.5), quantile(ends, 0.5) - 1);
  plan.shells = parse_shells(settings.shells, {0, static_cast<Index>(reach_of(volumes.grid)) + 1});
}

std::vector<std::uint8_t> read_support(const ArraySource& array, DensityGrid grid) {
  Shape shape = array.shape();
  Shape wanted = grid.shape(1);
  for (Shape* const sides : {&shape, &wanted}) std::erase(*sides, 1);
  if (shape != wanted) {
    throw InputError(fmt::format(
        "the support {} is {}, but the density is {}.\nGive a support of that size, or set --size.",
        array.name(), describe_shape(array.shape()), describe_shape(wanted)));
  }
  std::vector<std::uint8_t> support(grid.voxels());
  std::ranges::transform(read_values<float>(array, whole_box(array.shape())), support.begin(),
                         [](float value) { return std::abs(value) > 0 ? 1 : 0; });
  if (std::ranges::max(support) == 0)
    throw InputError(
        fmt::format("the support {} is 0 everywhere.\nMark the voxels inside it.", array.name()));
  return support;
}

Index bytes_for(DensityGrid grid, Index starts, Index batch) {
  return StartBatch::bytes(grid, batch) + DensityAligner::bytes(grid) +
         (starts + 2) * grid.voxels() * Index{sizeof(float)} +
         grid.frequencies() * Index{4 * sizeof(Complex)};
}

/// A GPU wants many million voxels at once, and the CPU's threads a start each.
Index plan_batches(const Run& run, DensityGrid grid, Index starts) {
  const Index room = with_margin(memory_per_rank(run));
  const auto batch_for = [&](int ranks) {
    const Index most = ceil_div(starts, ranks);
    Index batch =
        std::min(most, run.device() == Device::cpu ? cpu_threads()
                                                   : ceil_div(Index{1} << 26, grid.voxels()));
    while (batch > 1 && bytes_for(grid, most, batch) > room) batch /= 2;
    return ceil_div(most, ceil_div(most, batch));
  };
  check_memory(run, for_each_rank([&](int ranks, int rank) {
                 const Range own = share_of({0, starts}, ranks, rank);
                 return RankPlan{
                     fmt::format("{}, {} at once", describe_range("starts", own), batch_for(ranks)),
                     bytes_for(grid, own.size(), batch_for(ranks))};
               }));
  return batch_for(run.ranks_to_plan());
}

bool is_swollen(double support_voxels, DensityGrid grid) {
  return support_voxels > grid.voxels() / (grid.flat ? 4.0 : 8.0);
}

/// The starts of one mode. Checkpoints hold those that are finished.
class Starts {
 public:
  Starts(const Run& run, const PhasePlan& plan, Index mode)
      : run_(run),
        grid_(plan.grid),
        may_retry_(plan.settings.threshold.empty() && !plan.settings.support &&
                   !plan.settings.support_voxels),
        own_(share_of({0, plan.settings.starts}, run.ranks.size(), run.ranks.rank())),
        densities_(zeros<float>({own_.size(), grid_.voxels()}, run.device())),
        space_(Space::stacked(densities_.shape(), run.device(), run.ranks)),
        errors_(plan.settings.starts),
        voxels_(plan.settings.starts),
        kept_(run.checkpoints->keep(fmt::format("starts of mode {}", mode), [this](State& state) {
          state.array("densities", densities_, space_);
          state.list("errors", errors_);
          state.list("support voxels", voxels_);
        })) {}

  void finish(const PhaseProblem& problem, StartBatch& batch,
              const std::function<void(Index)>& after_round);

  /// The best starts by their error, half as many as there are. A loose support fits well and is
  /// wrong, so those with over twice the median are left out.
  [[nodiscard]] std::vector<Index> best() const;

  /// The mean of those starts' spectra once they are aligned, and of their phase factors.
  [[nodiscard]] std::array<Array<Complex>, 2> average(const std::vector<Index>& chosen,
                                                      DensityAligner& aligner) const;

  [[nodiscard]] const std::vector<double>& errors() const { return errors_; }
  [[nodiscard]] const std::vector<double>& voxels() const { return voxels_; }

 private:
  /// Stores the densities of those starts.
  std::vector<StartResult> run(const PhaseProblem& problem, StartBatch& batch,
                               const std::vector<Index>& numbers);

  [[nodiscard]] bool is_own(Index start) const { return start >= own_.begin && start < own_.end; }
  [[nodiscard]] View<float> density(Index start) const {
    return densities_.part(Range{0, 1}.shifted(start - own_.begin));
  }

  const Run& run_;
  DensityGrid grid_;
  bool may_retry_;
  Range own_;
  Array<float> densities_;
  Space space_;
  std::vector<double> errors_;
  std::vector<double> voxels_;  ///< 0 for a start that is not finished
  CheckpointSection kept_;
};

// Where an intensity's minima are filled in, as by frames that are oriented only roughly, one part
// of the density comes out too bright. The usual threshold can then shrink the support to that part
// alone, which leaves much of the moduli unexplained. Such a start is repeated with a lower one.
std::vector<StartResult> Starts::run(const PhaseProblem& problem, StartBatch& batch,
                                     const std::vector<Index>& numbers) {
  constexpr double poor_error = 0.3;
  constexpr double good_error = 0.2;
  constexpr double lower_threshold = 0.4;
  if (numbers.empty()) return {};
  std::vector<StartResult> results = batch.run(problem, numbers);
  std::vector<Index> poor;
  for (Index i = 0; i < std::ssize(numbers); ++i) {
    copy(batch.densities().part({i, i + 1}), density(numbers[i]));
    if (may_retry_ && results[i].error > poor_error) poor.push_back(numbers[i]);
  }
  if (poor.empty()) return results;
  const std::vector<StartResult> again = batch.run(problem, poor, lower_threshold);
  for (Index i = 0; i < std::ssize(poor); ++i) {
    if (again[i].error > good_error || is_swollen(again[i].support_voxels, grid_)) continue;
    copy(batch.densities().part({i, i + 1}), density(poor[i]));
    results[std::ranges::find(numbers, poor[i]) - numbers.begin()] = again[i];
  }
  return results;
}

void Starts::finish(const PhaseProblem& problem, StartBatch& batch,
                    const std::function<void(Index)>& after_round) {
  const Index count = std::ssize(voxels_);
  for (Index left = std::ranges::count(voxels_, 0); left > 0;) {
    std::vector<Index> numbers;
    for (Index start = own_.begin;
         start < own_.end && std::ssize(numbers) < batch.densities().extent(0); ++start) {
      if (voxels_[start] == 0) numbers.push_back(start);
    }
    const std::vector<StartResult> results = run(problem, batch, numbers);
    std::vector<double> news(2 * count);
    for (Index i = 0; i < std::ssize(results); ++i) {
      news[numbers[i]] = results[i].error;
      news[count + numbers[i]] = std::max(results[i].support_voxels, 1.0);
    }
    news = run_.ranks.allreduce_each(news);
    for (Index start = 0; start < count; ++start) {
      errors_[start] += news[start];
      voxels_[start] += news[count + start];
    }
    left = std::ranges::count(voxels_, 0);
    after_round(count - left);
    run_.checkpoints->poll();
  }
}

std::vector<Index> Starts::best() const {
  std::vector<Index> order(errors_.size());
  std::iota(order.begin(), order.end(), 0);
  const double loose = 2 * quantile(voxels_, 0.499);
  std::erase_if(order, [&](Index start) { return voxels_[start] > loose; });
  std::ranges::sort(order, {}, [&](Index start) { return std::pair(errors_[start], start); });
  order.resize(std::min(order.size(), (errors_.size() + 1) / 2));
  return order;
}

// The first reference is the best start, and the second the first average.
std::array<Array<Complex>, 2> Starts::average(const std::vector<Index>& chosen,
                                              DensityAligner& aligner) const {
  const Device device = densities_.device();
  const auto blank = [&] { return zeros<Complex>({grid_.frequencies()}, device); };
  Array<Complex> mean = blank();
  Array<Complex> phases;
  const Array<Complex> spectrum = blank();
  if (is_own(chosen[0])) aligner.transform(density(chosen[0]), mean);
  run_.ranks.allreduce(mean);
  const float share = 1 / static_cast<float>(chosen.size());
  for (int round = 0; round < 2; ++round) {
    const Array<Complex> reference = std::exchange(mean, blank());
    phases = {};
    phases = blank();
    for (const Index start : chosen) {
      if (!is_own(start)) continue;
      aligner.transform(density(start), spectrum);
      aligner.align(reference, spectrum);
      axpby(share, as_floats(spectrum), 1, as_floats(mean));
      for_each(device, spectrum.size(), loops::AddPhase{cx(spectrum), cx(phases)});
    }
    run_.ranks.allreduce(mean);
  }
  run_.ranks.allreduce(phases);
  axpby(share, as_floats(phases), 0, as_floats(phases));
  return {std::move(mean), std::move(phases)};
}

std::vector<double> prtf_of(const std::vector<Complex>& phases, DensityGrid grid, Range shells) {
  std::vector<double> sums(shells.size());
  std::vector<double> counts(shells.size());
  for (int i = 0; i < grid.frequencies(); ++i) {
    const Index shell = shell_at(grid.frequency(i)) - shells.begin;
    if (shell < 0 || shell >= shells.size()) continue;
    sums[shell] += grid.multiplicity(i) * std::sqrt(std::norm(std::complex<double>(phases[i])));
    counts[shell] += grid.multiplicity(i);
  }
  std::ranges::transform(sums, counts, sums.begin(), std::divides<>());
  return sums;
}

/// Logs how a mode went, and returns the shell up to which its starts agree.
double report_mode(const Log& log, const PhasePlan& plan, Index mode, const Starts& starts,
                   const std::vector<double>& prtf) {
  const std::vector<Index> chosen = starts.best();
  const std::optional<double> fall = first_fall(prtf, 1 / std::numbers::e);
  const double shell =
      std::max(static_cast<double>(plan.shells.begin) + fall.value_or(plan.shells.size() - 1), 1.0);
  const double step = plan.intensity->volumes().voxel_size;
  log.note(
      "mode {}: {} of {} starts are averaged; the best has an error of {:.3f} and a support of {} "
      "voxels; the PRTF {} shell {:.1f}{}",
      mode, chosen.size(), plan.settings.starts, starts.errors()[chosen[0]],
      starts.voxels()[chosen[0]], fall ? "falls under 1/e at" : "stays over 1/e up to", shell,
      step > 0 ? fmt::format(", {:.4g} angstrom", 1 / (shell * step)) : "");
  // The median cannot tell that most supports are loose, but the share of the box can.
  const Index swollen = std::ranges::count_if(
      starts.voxels(), [&](double voxels) { return is_swollen(voxels, plan.grid); });
  if (2 * swollen > plan.settings.starts && !plan.settings.support && !plan.settings.support_voxels)
    log.warn(
        "in mode {} most supports stayed wider than half the box, so the density is probably "
        "wrong; raise --threshold, or give --support-voxels",
        mode);
  return shell;
}

}  // namespace

double PhasePlan::voxel_size() const {
  const double step = intensity->volumes().voxel_size;
  return step > 0 ? 1 / (step * grid.side) : 0;
}

PhasePlan plan_phasing(const Run& run, Volumes intensities, const Source& weights,
                       PhaseSettings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  settings.complete();
  PhasePlan plan{};
  plan.intensity =
      std::make_shared<const MeasuredIntensity>(std::move(intensities), weights, settings.mask);
  plan.settings = std::move(settings);
  choose_modes(run.log, plan);
  const Volumes& volumes = plan.intensity->volumes();
  const Index side = plan.settings.size.value_or(density_side(plan.shells));
  if (side % 2 != 0 || side < 2 * plan.shells.end || side > longest_density_side) {
    throw InputError(fmt::format(
        "a density of side {} cannot hold shell {} of {}.\nGive an even --size from {} to {}, or "
        "fewer --shells.",
        side, plan.shells.end - 1, volumes.name, 2 * plan.shells.end, longest_density_side));
  }
  plan.settings.size = side;
  plan.grid = {static_cast<int>(side), volumes.grid.depth == 1};
  if (plan.settings.support) plan.support = read_support(*plan.settings.support, plan.grid);
  run.log.note("{}: shells {}; the density is {}{}", volumes.name, plan.settings.shells,
               describe_shape(plan.shape()),
               plan.voxel_size() > 0
                   ? fmt::format(", in voxels of {:.4g} angstrom", plan.voxel_size())
                   : "");
  plan.batch = plan_batches(run, plan.grid, plan.settings.starts);
  run.host->tables += element_count(plan.shape()) + 2 * view_of(volumes.values).bytes();
  run.host->add_passing(plan.grid.voxels() * Index{4 * sizeof(float)});
  return plan;
}

Phased phase(const Run& run, const PhasePlan& plan, ArraySink& densities) {
  const Run::Scope scope(run);
  densities.require(plan.shape(), 1);
  Phased result;
  const CheckpointSection kept = run.checkpoints->keep("phased", [&](State& state) {
    state.list("supports", result.supports);
    state.list("prtf", result.prtf);
    state.list("resolution shells", result.resolution_shells);
    state.list("errors", result.errors);
    state.list("support voxels", result.support_voxels);
  });
  const auto append = [](auto& all, const auto& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  const Index count = std::ssize(plan.modes);
  if (densities.first_unfinished() == 0) result = {};
  StartBatch batch(run.device(), plan.grid, plan.batch, plan.settings);
  DensityAligner aligner(run.device(), plan.grid);
  Progress progress(run.log, "starts");
  for (Index item = densities.first_unfinished(); item < count; ++item) {
    const Index mode = plan.modes[item];
    const PhaseProblem problem(run.device(), plan.grid,
                               plan.intensity->moduli(mode, plan.shells, plan.grid), plan.support);
    Starts starts(run, plan, mode);
    starts.finish(problem, batch, [&](Index done) {
      progress.update(static_cast<double>(item * plan.settings.starts + done) /
                      static_cast<double>(count * plan.settings.starts));
    });
    const auto [mean, phases] = starts.average(starts.best(), aligner);
    std::vector<float> density = centred(download(aligner.density_of(mean)), plan.grid);
    const std::vector<double> prtf = prtf_of(download(phases), plan.grid, plan.shells);
    append(result.supports, batch.support_of(view_of(density)));
    append(result.prtf, prtf);
    append(result.errors, starts.errors());
    append(result.support_voxels, starts.voxels());
    result.resolution_shells.push_back(report_mode(run.log, plan, mode, starts, prtf));
    axpby(static_cast<float>(problem.unit), view_of(density), 0, view_of(density));
    Box box = whole_box(plan.shape());
    box[0] = {item, run.ranks.rank() == 0 ? item + 1 : item};
    densities.add(box, view_of(density).reshaped(shape_of(box)));
    densities.wait();
  }
  run.log.note(
      "an intensity does not tell the hand, and the PRTF shows only that starts agree; to test the "
      "density, compare those of two halves");
  return result;
}

}  // namespace ff::emc
