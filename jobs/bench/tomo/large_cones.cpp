// T5 and T6: T2's cone at 2048^3 and 4096^3 voxels, which take several GPUs.
#include "jobs/bench/absent_ranks.hpp"
#include "jobs/bench/tomo/direct_sum.hpp"
#include "jobs/bench/tomo/scans.hpp"
#include "kernels/core/random.hpp"
#include "src/tomo/spread_projector.hpp"

namespace ff::jobs {
namespace {

using namespace tomo;

/// Of the projection of ones in the pieces that are `present`, at some of this rank's pixels.
double error_of(SpreadProjector& projector, const Geometry& geometry, const Share& share,
                Range present, const View<float>& piece, const View<float>& projections) {
  constexpr int samples = 256;
  fill(piece, 1);
  projector.forward(piece, projections);
  const Lookup ones = [&](Index z, Index, Index) {
    return z >= present.begin && z < present.end ? 1.0 : 0.0;
  };
  std::vector<double> found;
  std::vector<double> right;
  for (int sample = 0; sample < samples; ++sample) {
    const RandomWords words = random_words(0, 0, sample);
    const Index view = words.a % share.views.size();
    const Index row = words.b % share.rows.size();
    const Index column = words.c % geometry.columns;
    const Index at = (view * share.rows.size() + row) * geometry.columns + column;
    found.push_back(download(projections.flat().part({at, at + 1}))[0]);
    right.push_back(
        forward_at(geometry, ones, share.views.begin + view, share.rows.begin + row, column));
  }
  return relative_error(found, right);
}

/// One step of SIRT on noise. It takes seconds, and its set-up has run the same kernels.
Measurement time_step(const Context& context, const tomo::Plan& plan, const RankGrid& grid,
                      bool alone, const std::function<void()>& prepare) {
  const Device device = context.device();
  const Geometry& geometry = plan.solved;
  const Shares shares = plan.partition.schedule.shares(geometry, {0, geometry.volume[0]});
  const Share& share = shares.at(grid.all.rank());
  reset_peak_memory(device);
  SpreadProjector projector(geometry, shares, share.views, grid, plan.footprint.projector);
  const Array<float> piece = projector.domain().make_vector();
  const Array<float> data = projector.range().make_vector();
  const double error =
      error_of(projector, geometry, share, alone ? share.piece : share.all_slices, piece, data);
  add_noise(1, 0, 0, piece);
  add_noise(1, 0, 1, data);
  MethodSettings method = plan.settings.method;
  const std::unique_ptr<IterativeMethod> sirt =
      method.method().make({one_subset(projector), data, piece, geometry, method, context.log});
  const Timing timing = time_call(context, [&] { sirt->step(); }, prepare);
  return {"sirt", timing, error, 3e-3, peak_memory(device)};
}

void bench_cone(const Context& context, const BenchSettings& settings, const Record& record,
                Index scale) {
  Run run = planning_run(context);
  run.memory_limit = memory_per_rank(run);
  run.planned_ranks = settings.share_of;
  const tomo::Plan plan = cone_scan(settings, scale).plan(run, settings, "sirt");
  const GridShape shape = plan.partition.schedule.grid;
  const StepTime model = plan.partition.schedule.step_time(plan.solved, plan.footprint);
  context.log.note(
      "  {} slab(s) x {} share(s) of the views; the model computes for {:.0f} ms and "
      "waits for {:.0f}",
      shape.rows, shape.columns, 1000 * model.computing, 1000 * model.waiting);
  if (!settings.share_of)
    return record(context, time_step(context, plan, plan.partition.grid, false, [] {}));

  const int ranks = shape.rows * shape.columns;
  for (const int slab : {0, shape.rows / 2}) {
    double waited = 0;
    const auto group = [&](int rank, int size) {
      return among_absent_ranks(rank, size, infiniband, waited);
    };
    const RankGrid grid(group(slab * shape.columns, ranks), group(0, shape.columns),
                        group(slab, shape.rows));
    std::array<Index, 2> before{};
    Measurement step = time_step(context, plan, grid, true, [&] {
      waited = 0;
      before = {grid.row.traffic().bytes, grid.column.traffic().bytes};
    });
    step.operation = fmt::format("sirt-slab-{}", slab);
    record(context, step);
    context.log.note("  it sends {} of the volume and {} of bands, and waits {:.0f} ms for those",
                     describe_bytes(grid.row.traffic().bytes - before[0]),
                     describe_bytes(grid.column.traffic().bytes - before[1]), 1000 * waited);
    if (shape.rows == 1) break;
  }
}

}  // namespace

void bench_t5(const Context& context, const BenchSettings& settings, const Record& record) {
  bench_cone(context, settings, record, 4);
}

void bench_t6(const Context& context, const BenchSettings& settings, const Record& record) {
  bench_cone(context, settings, record, 8);
}

}  // namespace ff::jobs
