#include "jobs/tomo/partition.hpp"

#include "jobs/memory_plan.hpp"

namespace ff::jobs {

using namespace tomo;

void ComputeSettings::declare(Options& options) {
  options.add("split", split,
              Choices<Split>{
                  {"auto", Split::automatic}, {"angles", Split::angles}, {"slabs", Split::slabs}},
              "What the ranks divide");
  options.add("precision", precision,
              Choices<Precision>{{"fast", Precision::fast}, {"full", Precision::full}},
              "On a GPU, rounded inputs or weights, or float32 throughout (default: fast)");
}

ProjectorSettings ComputeSettings::projector(const Context& context, BackProjection back,
                                             bool exact) {
  precision = precision.value_or(exact ? Precision::full : Precision::fast);
  return {context.device(), back, *precision};
}

Partition Partition::plan(const Context& context, const Geometry& geometry, Task task, Split split,
                          const Footprint& footprint, bool dry_run) {
  const Decomposition decomposition(geometry, task, split, context.world.size());
  const GridShape grid = decomposition.grid();
  context.console.note("ranks: {} share(s) of the angles x {} slab(s)", grid.columns, grid.rows);
  std::vector<RankPlan> plans;
  for (int rank = 0; rank < context.world.size(); ++rank) {
    const Share& share = decomposition.share(rank);
    const Index values =
        footprint.volumes * element_count(shape_of(volume_box(geometry, share))) +
        footprint.projections * element_count(shape_of(projection_box(geometry, share)));
    // Reading comes first, and needs none of the rest.
    const Index working =
        std::max(footprint.input == nullptr
                     ? 0
                     : footprint.input->reader(geometry, decomposition.shares()).bytes(rank),
                 (footprint.filtering ? footprint.filtering(share) : 0) +
                     Projector::bytes(geometry, share, footprint.projector, task));
    plans.push_back(
        {fmt::format("{}, {}, {}", describe_range("views", share.views),
                     describe_range("rows", share.rows), describe_range("slices", share.slices)),
         values * Index{sizeof(float)} + working});
  }
  check_memory(context, plans, dry_run);
  return {RankGrid(context.world, grid), decomposition.shares()};
}

io::Source shaped(io::Source array, const Shape& shape, std::string_view owner) {
  if (array->shape() == shape) return array;
  throw InputError(fmt::format("{} is {}, but {} {}.\nGive an array of that shape.", array->name(),
                               io::describe(array->shape()), owner, io::describe(shape)));
}

Array<float> load_finite(const Context& context, const io::ArraySource& source, const Box& box,
                         const Communicator& holders) {
  Array<float> values(shape_of(box), context.device());
  io::read_into(source, box, values);
  const double faulty = holders.sum(static_cast<double>(zero_non_finite(values)));
  if (faulty > 0)
    context.console.warn("{:.0f} non-finite value(s) of {} were set to 0", faulty, source.name());
  return values;
}

}  // namespace ff::jobs
