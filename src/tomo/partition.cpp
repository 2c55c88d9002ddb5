#include "src/tomo/partition.hpp"

namespace ff::tomo {
namespace {

bool fits_on_device(const Schedule& schedule, const Geometry& geometry, const Footprint& footprint,
                    Index room) {
  return std::ranges::max(schedule.plans(geometry, footprint, room), {}, &RankPlan::bytes).bytes <=
         room;
}

/// A plan for ranks that are not started cannot know their hosts. Collective.
Schedule schedule_for(const Run& run, const Geometry& geometry, Split split,
                      const Footprint& footprint, Index room) {
  const int ranks = run.ranks_to_plan();
  const Schedule schedule = Schedule::choose(geometry, footprint, split, ranks, room);
  if (!footprint.may_stage || run.device() == Device::cpu || run.planned_ranks ||
      fits_on_device(schedule, geometry, footprint, room))
    return schedule;
  return Schedule::staged(geometry, footprint, split, ranks, room, host_memory_per_rank(run))
      .value_or(schedule);
}

}  // namespace

void ComputeSettings::declare(Options& options) {
  options.heading("Running");
  options
      .add("split", split,
           Choices<Split>{
               {"auto", Split::automatic}, {"angles", Split::angles}, {"slabs", Split::slabs}},
           "What the ranks divide")
      .incidental();
  options.add("precision", precision,
              Choices<Precision>{{"fast", Precision::fast}, {"full", Precision::full}},
              "On a GPU, rounded inputs or weights, or float32 throughout (default: fast)");
}

ProjectorSettings ComputeSettings::projector(const Run& run, BackProjection back, bool exact) {
  precision = precision.value_or(exact ? Precision::full : Precision::fast);
  return {run.device(), back, *precision};
}

Partition Partition::plan(const Run& run, const Geometry& geometry, Split split,
                          const Footprint& footprint) {
  const Index room = memory_per_rank(run);
  const int ranks = run.ranks_to_plan();
  const Schedule schedule = schedule_for(run, geometry, split, footprint, room);
  run.log.note("ranks: {} share(s) of the angles x {} slab(s)", schedule.grid.columns,
               schedule.grid.rows);
  check_memory(run, [&](int count) {
    return (count == ranks ? schedule : Schedule::leanest(geometry, footprint, split, count))
        .plans(geometry, footprint, room);
  });
  if (schedule.staging) {
    const Index bytes = schedule.host_bytes(geometry, footprint);
    run.host->hold(run, bytes);
    run.log.note("staging: the vectors take {} on the host, and the GPU {} slice(s) at a time",
                 describe_bytes(bytes), schedule.staging->slices);
  } else if (run.dry_run && footprint.task == Task::iterate) {
    const StepTime step = schedule.step_time(geometry, footprint);
    const StepTime alone =
        Schedule{Task::iterate, {}, geometry.volume[0]}.step_time(geometry, footprint);
    show_modelled_time(run, "a step", step.total(), alone.total());
  }
  if (run.dry_run && footprint.input != nullptr) {
    std::vector<Shares> all_shares;
    for (const Range pass : schedule.passes(geometry)) {
      for (const Range view_range : schedule.view_ranges(geometry))
        all_shares.push_back(schedule.shares(geometry, pass, view_range));
    }
    ProjectionFeed::count_host_memory(run, *footprint.input, geometry, all_shares);
  }
  const std::size_t passes = schedule.passes(geometry).size();
  if (footprint.task != Task::project && (passes > 1 || schedule.view_range_count > 1)) {
    run.log.note("streaming: {} pass(es) of up to {} slice(s), with the views in {} range(s)",
                 passes, schedule.length, schedule.view_ranges(geometry).size());
    constexpr std::size_t few_passes = 4;
    if (passes > few_passes && footprint.input != nullptr && footprint.input->needs_all_rows()) {
      run.log.warn(
          "Paganin's filter needs whole views, so each of the {} passes reads and filters the "
          "whole "
          "scan; more memory or more ranks make fewer passes",
          passes);
    }
  }
  return {RankGrid(run.ranks, schedule.grid), schedule};
}

bool Partition::fits(const Run& run, const Geometry& geometry, Split split,
                     const Footprint& footprint) {
  const Index room = memory_per_rank(run);
  return fits_on_device(schedule_for(run, geometry, split, footprint, room), geometry, footprint,
                        room);
}

Source shaped(Source array, const Shape& shape, std::string_view owner) {
  if (array->shape() == shape) return array;
  throw InputError(fmt::format("{} is {}, but {} {}.\nGive an array of that shape.", array->name(),
                               describe_shape(array->shape()), owner, describe_shape(shape)));
}

Array<float> load_finite(const Run& run, const Source& source, const Box& box,
                         const Communicator& holders, Device device) {
  Array<float> values(shape_of(box), device);
  const ReadPlan plan(blocks_of(source, box), run.ranks);
  read_into(source, box, values);
  const double faulty = holders.allreduce(static_cast<double>(zero_non_finite(values)));
  if (faulty > 0)
    run.log.warn("{:.0f} non-finite value(s) of {} were set to 0", faulty, source->name());
  return values;
}

}  // namespace ff::tomo
