// E1, E2 and E4: whole iterations on simulated frames, early (P is broad) and late (P is sharp).
#include "jobs/bench/bench.hpp"
#include "jobs/bench/emc/direct_sum.hpp"
#include "jobs/bench/emc/experiment.hpp"

namespace ff::jobs {
namespace {

/// The spherical average, with 10 % of noise.
std::vector<float> blurred(const emc::Volumes& truth) {
  const auto radius_of = [&](int voxel) {
    return std::sqrt(squared_length(truth.grid.position(voxel)));
  };
  std::vector<double> sums(truth.grid.side + 1);
  std::vector<double> counts(sums.size());
  for (int voxel = 0; voxel < truth.grid.voxels(); ++voxel) {
    sums[std::lround(radius_of(voxel))] += truth.values[voxel];
    ++counts[std::lround(radius_of(voxel))];
  }
  std::vector<float> values(truth.values.size());
  for (int voxel = 0; voxel < truth.grid.voxels(); ++voxel) {
    const auto shell = static_cast<std::size_t>(radius_of(voxel));
    const auto mean = [&](std::size_t at, std::size_t other) {
      return counts[at] > 0 ? sums[at] / counts[at] : sums[other] / counts[other];
    };
    const double smooth = std::lerp(mean(shell, shell + 1), mean(shell + 1, shell),
                                    radius_of(voxel) - static_cast<double>(shell));
    values[voxel] = static_cast<float>(smooth * (0.9 + 0.2 * uniform(random_words(1, 0, voxel).a)));
  }
  return values;
}

/// Some frames spread over all blocks, whose results are worked out a second time.
class ProbeFrames {
 public:
  explicit ProbeFrames(const emc::FrameGroup& group) : pixels_(group.pixels) {
    constexpr std::size_t count = 16;
    for (std::size_t probe = 0; probe < count; ++probe) {
      const std::size_t frame = probe * (group.facts.size() - 1) / (count - 1);
      facts_.push_back(group.facts[frame]);
      entries_.insert(entries_.end(), group.entries.begin() + group.starts[frame],
                      group.entries.begin() + group.starts[frame + 1]);
      starts_.push_back(std::ssize(entries_));
    }
  }

  /// The larger relative error of their likelihoods, and of their scales up to a common factor.
  [[nodiscard]] double error(Device device, emc::ModelGrid grid,
                             const std::vector<emc::Hypothesis>& hypotheses,
                             const std::vector<float>& model, const emc::Method& method,
                             const std::vector<double>& scales, double mean_count,
                             const emc::FrameResults& results) const {
    const std::vector<double> sums = emc::direct_sums(
        {grid, upload(model, device).data(), upload(pixels_.pixels, device).data()}, !method.sigma,
        upload(hypotheses, device),
        {upload(starts_, device).data(), upload(entries_, device).data(), std::ssize(facts_)},
        pixels_.good);
    const std::size_t columns = facts_.size() + 1;
    const auto total = [&](std::size_t hypothesis) {
      return sums[hypothesis * columns + facts_.size()];
    };
    double mean_total = 0;
    for (std::size_t r = 0; r < hypotheses.size(); ++r)
      mean_total += hypotheses[r].weight * total(r);

    std::vector<double> likelihoods;
    std::vector<double> right_likelihoods;
    std::vector<double> ratios;
    for (std::size_t probe = 0; probe < facts_.size(); ++probe) {
      const auto [number, count, squares, log_factorials, usual_beta, background_scale] =
          facts_[probe];
      const auto overlap = [&](std::size_t hypothesis) {
        return sums[hypothesis * columns + probe];
      };
      const double scale = scales.empty() ? 1 : scales[number];
      const double beta = method.sigma ? 1 : method.beta.start.value_or(usual_beta);
      std::vector<double> scores(hypotheses.size());
      for (std::size_t r = 0; r < hypotheses.size(); ++r) {
        scores[r] =
            method.sigma
                ? -(total(r) - 2 * overlap(r) / scale + squares / scale / scale) /
                      (2 * *method.sigma * *method.sigma * static_cast<double>(pixels_.good))
                : std::log(hypotheses[r].weight) + overlap(r) - mean_count / mean_total * total(r) -
                      log_factorials;
      }
      const double top = *std::max_element(scores.begin(), scores.end());
      double norm = 0;
      double likelihood = 0;
      double divisor = 0;
      for (std::size_t r = 0; r < hypotheses.size(); ++r) {
        const double weight = std::exp(beta * (scores[r] - top));
        norm += weight;
        likelihood += weight * scores[r];
        divisor += weight * (method.sigma ? overlap(r) : total(r));
      }
      likelihoods.push_back(results.likelihoods[number]);
      right_likelihoods.push_back(likelihood / norm);
      ratios.push_back(results.scales[number] * divisor / norm / (method.sigma ? squares : count));
    }
    const double common =
        std::accumulate(ratios.begin(), ratios.end(), 0.0) / static_cast<double>(ratios.size());
    return std::max(relative_error(likelihoods, right_likelihoods),
                    relative_error(ratios, std::vector(ratios.size(), common)));
  }

 private:
  emc::PixelSet pixels_;
  std::vector<emc::FrameFacts> facts_;
  std::vector<Index> starts_{0};
  std::vector<emc::Entry> entries_;
};

std::vector<float> with_sum(double sum, std::vector<float> values) {
  const double factor = sum / std::accumulate(values.begin(), values.end(), 0.0);
  for (float& value : values) value = static_cast<float>(factor * value);
  return values;
}

/// Times a first iteration, and repeats it in float32 from a model that is `brighter` by a factor.
struct FirstIteration {
  FirstIteration(const Context& context, const BenchSettings& settings, const emc::Plan& plan,
                 const std::vector<float>& start, double brighter) {
    reset_peak_memory(context.device());
    const std::unique_ptr<emc::Emc> emc = plan.make_method(context);
    emc::Method method = plan.settings.method();
    method.full_precision = settings.full_precision;
    timing = time_calls(
        context, settings.repeats, [&] { emc->step(); }, [&] { emc->start(method, start, {}); });
    peak = peak_memory(context.device());
    timed = {download(emc->model()), emc->results()};
    method.full_precision = true;
    emc->start(method, with_sum(brighter * std::accumulate(start.begin(), start.end(), 0.0), start),
               {});
    emc->step();
    exact = {download(emc->model()), emc->results()};
  }

  struct Outcome {
    std::vector<float> model;
    emc::FrameResults results;
  };

  Timing timing{};
  Index peak = 0;
  Outcome timed{};
  Outcome exact{};
};

/// An adaptive run from the blurred model, whose free scales must make up for its brightness.
void time_adaptive(const Context& context, const BenchSettings& settings, const Record& record,
                   const emc::Plan& plan, const std::vector<float>& start) {
  const auto [timing, peak, timed, exact] = FirstIteration(context, settings, plan, start, 3);
  record(context, {"adaptive", timing,
                   relative_error(with_sum(1, timed.model), with_sum(1, exact.model)) +
                       relative_error(timed.results.likelihoods, exact.results.likelihoods),
                   1e-3, peak});
}

/// Frames with as much background as signal. A power of the levels' ratio leaves them in their
/// groups.
void time_background(const Context& context, const BenchSettings& settings, const Record& record,
                     const EmcWorkload& work) {
  Experiment experiment(work, context.device(), work.count);
  const emc::Plan plan = plan_emc(context, work, experiment);
  const auto [timing, peak, timed, exact] = FirstIteration(
      context, settings, plan, blurred(experiment.truth), std::pow(emc::level_ratio, 5));
  record(context, {"background", timing,
                   relative_error(timed.model, exact.model) +
                       relative_error(timed.results.likelihoods, exact.results.likelihoods) +
                       relative_error(timed.results.scales, exact.results.scales),
                   1e-3, peak});
}

void bench_emc(const Context& context, const BenchSettings& settings, const Record& record,
               const EmcWorkload& work) {
  const Device device = context.device();
  Experiment experiment(work, device);
  const emc::ModelGrid grid = experiment.grid;
  const emc::Volumes& truth = experiment.truth;
  const emc::Plan plan = plan_emc(context, work, experiment);
  const emc::FrameSet& frames = plan.input->frames;
  const emc::FrameGroup& group = frames.groups[0];
  std::vector<double> scales(work.gaussian ? work.frames : 0);
  for (const emc::FrameFacts& frame : group.facts) {
    if (work.gaussian) scales[frame.number] = frame.count / work.count;
  }

  const emc::Sampling& sampling = plan.input->sampling;
  std::unique_ptr<emc::Emc> made = plan.make_method(context);
  emc::Emc& emc = *made;
  for (const bool late : {false, true}) {
    emc::Settings stage = plan.settings;
    stage.full_precision = settings.full_precision;
    if (late && work.gaussian) stage.sigma = 0.05;
    emc::Method method = stage.method();
    if (late) method.beta.start = 1;
    const std::vector<float> start = late ? truth.values : blurred(truth);
    reset_peak_memory(device);
    const Timing timing = time_calls(
        context, settings.repeats, [&] { emc.step(); }, [&] { emc.start(method, start, scales); });
    const Index peak = peak_memory(device);
    const emc::Summary summary = emc.summary();
    const emc::FrameResults& results = emc.results();
    const double frame_error =
        context.ranks.rank() > 0
            ? 0
            : ProbeFrames(group).error(device, grid, sampling.hypotheses_of(0, 1), start, method,
                                       scales, frames.mean_count(), results);
    const std::vector<float> model = download(emc.model());
    method.full_precision = true;
    emc.start(method, start, scales);
    emc.step();
    const double model_error = relative_error(model, download(emc.model()));
    record(context,
           {late ? "late" : "early", timing,
            frame_error > model_error || std::isnan(frame_error) ? frame_error : model_error, 1e-3,
            peak});
    constexpr std::array forms{"float16", "split float16", "float32"};
    context.log.note(
        "  {} frames; {}; {:.0f} % sparse; mutual information {:.3f}; errors: frames {:.1e}, model "
        "{:.1e}",
        frames.used(), forms.at(static_cast<std::size_t>(summary.rounding)),
        100 * summary.sparse_share, summary.information, frame_error, model_error);
  }
  made.reset();
  if (work.gaussian) return;
  emc::Settings adaptive;
  adaptive.beta = "adaptive";
  time_adaptive(context, settings, record, plan_emc(context, work, experiment, adaptive),
                blurred(truth));
  time_background(context, settings, record, work);
}

/// The second of two early iterations, each of which takes seconds on one GPU.
void time_many_frames(const Context& context, const Record& record, const emc::Plan& plan,
                      const std::vector<float>& start) {
  reset_peak_memory(context.device());
  const std::unique_ptr<emc::Emc> emc = plan.make_method(context);
  const emc::Method method = plan.settings.method();
  Timing timing{};
  for (int call = 0; call < 2; ++call)
    timing = time_call(context, [&] { emc->step(); }, [&] { emc->start(method, start, {}); });
  const Index peak = peak_memory(context.device());
  const emc::FrameResults& results = emc->results();
  const emc::Input& input = *plan.input;
  const double error =
      context.ranks.rank() > 0
          ? 0
          : ProbeFrames(input.frames.groups[0])
                .error(context.device(), input.grid, input.sampling.hypotheses_of(0, 1), start,
                       method, {}, input.frames.mean_count(), results);
  record(context, {"early", timing, error, 1e-3, peak});
}

}  // namespace

// The shares of the frames do the same work, and meet only for sums. All of them would not fit on
// one device.
void bench_e4(const Context& context, const BenchSettings& settings, const Record& record) {
  EmcWorkload work = shrunk({150, 10, 74.5, 153, 10, 1000000, 1000, false}, settings);
  Experiment experiment(work, context.device());
  const std::vector<float> start = blurred(experiment.truth);
  if (!settings.share_of)
    return time_many_frames(context, record, plan_emc(context, work, experiment), start);

  EmcWorkload sample = work;
  sample.frames = experiment.frames.size();
  const emc::Plan small = plan_emc(context, sample, experiment);
  emc::Workload all = small.input->workload(context, small.settings);
  all.frames[0].entries = all.frames[0].entries / sample.frames * work.frames;
  all.frames[0].frames = work.frames;
  const GridShape grid = all.grid_of(*settings.share_of);
  context.log.note("  one of {} share(s) of the frames, on {} of the rotations", grid.rows,
                   grid.columns);
  work.frames = ceil_div(work.frames, grid.rows);
  emc::Settings by_rotations;
  by_rotations.split = emc::Split::rotations;
  on_shares(context, grid.columns, [&](const Context& own) {
    time_many_frames(own, record, plan_emc(own, work, experiment, by_rotations), start);
  });
}

void bench_e1(const Context& context, const BenchSettings& settings, const Record& record) {
  bench_emc(context, settings, record, shrunk(workload_e1, settings));
}

void bench_e2(const Context& context, const BenchSettings& settings, const Record& record) {
  bench_emc(context, settings, record, shrunk({128, 6, 62.5, 128, 8, 1000, 25000, true}, settings));
}

}  // namespace ff::jobs
