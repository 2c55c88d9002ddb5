#include "jobs/tomo/partition.hpp"

#include "jobs/memory_plan.hpp"
#include "kernels/tomo/row_filter.hpp"
#include "src/tomo/projection_reader.hpp"

namespace ff::jobs {

using namespace tomo;

void ComputeSettings::declare(Options& options) {
  options.add("split", split,
              Choices<Split>{
                  {"auto", Split::automatic}, {"angles", Split::angles}, {"slabs", Split::slabs}},
              "What the ranks divide");
  options.add("precision", precision,
              Choices<Precision>{{"fast", Precision::fast}, {"full", Precision::full}},
              "On a GPU, half-precision inputs (error under 5e-4) or float32");
}

Partition Partition::plan(const Context& context, const Geometry& geometry, Task task, Split split,
                          Footprint footprint, bool dry_run) {
  const Decomposition decomposition(geometry, task, split, context.world.size());
  const GridShape grid = decomposition.grid();
  context.console.note("ranks: {} share(s) of the angles x {} slab(s)", grid.columns, grid.rows);
  std::vector<RankPlan> plans;
  for (int rank = 0; rank < context.world.size(); ++rank) {
    const Share& share = decomposition.share(rank);
    const Index values =
        footprint.volumes * element_count(shape_of(volume_box(geometry, share))) +
        footprint.projections * element_count(shape_of(projection_box(geometry, share)));
    // Reading, filtering and projecting take turns.
    const Index working =
        std::max({ProjectionReader::bytes(share.rows.size(), geometry.columns),
                  footprint.filters
                      ? row_filter_bytes(share.views.size() * share.rows.size(), geometry.columns)
                      : 0,
                  Projector::bytes(geometry, share, context.device())});
    plans.push_back(
        {fmt::format("{}, {}, {}", describe_range("views", share.views),
                     describe_range("rows", share.rows), describe_range("slices", share.slices)),
         values * Index{sizeof(float)} + working});
  }
  check_memory(context, plans, dry_run);
  return {RankGrid(context.world, grid), decomposition.share(context.world.rank())};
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
