// E5: a late iteration on E1's frames at num_div 20, by a local search and by a full one.
#include "jobs/bench/emc/experiment.hpp"

namespace ff::jobs {
namespace {

struct Searched {
  Timing timing;
  Index peak;
  std::vector<std::int32_t> orientations;
};

emc::Settings late_settings(const std::vector<Index>& divisions) {
  emc::Settings settings;
  settings.num_div = divisions;
  settings.iterations = 1;
  settings.beta = std::to_string(1);
  settings.pooled = true;
  return settings;
}

/// From the true model, and from scales that follow the frames' counts.
class TimedSearch {
 public:
  TimedSearch(const Context& context, const EmcWorkload& work, Experiment& experiment,
              const std::vector<Index>& divisions)
      : context_(context),
        truth_(experiment.truth.values),
        scales_(work.frames),
        plan_(plan_emc(context, work, experiment, late_settings(divisions))) {
    for (const emc::FrameFacts& frame : plan_.input->frames.groups[0].facts)
      scales_[frame.number] = frame.count / work.count;
    plan_.input->frames.ranks.column.allreduce_in_place(scales_);
    reset_peak_memory(context.device());
    emc_ = plan_.make_method(context);
  }

  /// It is timed once if there are no repeats.
  Searched run(bool full_precision, Index repeats) {
    emc::Method method = plan_.settings.method();
    method.scales_known = true;
    method.full_precision = full_precision;
    const auto step = [&] { emc_->step(); };
    const auto prepare = [&] {
      emc_->start(method, truth_, scales_);
      if (method.refines_after) emc_->begin_refining();
    };
    const Timing timing = repeats > 0 ? time_calls(context_, repeats, step, prepare)
                                      : time_call(context_, step, prepare);
    return {timing, peak_memory(context_.device()), emc_->results().orientations};
  }

 private:
  const Context& context_;
  const std::vector<float>& truth_;
  std::vector<double> scales_;
  emc::Plan plan_;
  std::unique_ptr<emc::Emc> emc_;
};

}  // namespace

// A row's error is the share of the frames whose best rotation is not that of a full search in
// float32.
void bench_e5(const Context& context, const BenchSettings& settings, const Record& record) {
  const EmcWorkload work = shrunk(workload_e1, settings);
  Experiment experiment(work, context.device());
  const Index fine = std::max<Index>(20 / settings.shrink, work.divisions + 1);
  const Searched local = TimedSearch(context, work, experiment, {fine, work.divisions})
                             .run(settings.full_precision, settings.repeats);
  TimedSearch everywhere(context, work, experiment, {fine});
  const Searched full = everywhere.run(settings.full_precision, settings.repeats);
  const std::vector<std::int32_t> best = everywhere.run(true, 0).orientations;
  for (const auto& [name, found] : {std::pair("full-search", &full), {"refine", &local}}) {
    const double missed =
        std::transform_reduce(best.begin(), best.end(), found->orientations.begin(), 0.0,
                              std::plus<>(), std::not_equal_to<>());
    record(context,
           {name, found->timing, missed / static_cast<double>(best.size()), 0.05, found->peak});
  }
}

}  // namespace ff::jobs
