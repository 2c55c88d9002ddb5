// T1: a parallel scan of 256 x 1024 x 1024 voxels in 1024 views. T2 and T3: 512^3 voxels on 768^2
// pixels, in a cone with 720 views and by laminography with 512.
#include "jobs/bench/bench.hpp"
#include "jobs/bench/tomo/direct_sum.hpp"
#include "jobs/bench/tomo/scans.hpp"
#include "kernels/core/boxes.hpp"
#include "kernels/core/elementwise.hpp"
#include "kernels/core/random.hpp"
#include "src/tomo/reconstruct.hpp"
#include "src/tomo/test_objects.hpp"
#include "src/tomo/view_subsets.hpp"

namespace ff::jobs {
namespace {

using namespace tomo;

/// A host copy of a whole array, on rank 0 alone.
class Snapshot {
 public:
  /// From each rank's part. Collective.
  Snapshot(const View<const float>& part, const Space& space, const Communicator& ranks)
      : shape_(space.whole) {
    Array<float> whole;
    if (space.holders.size() > 1) {
      whole = zeros<float>({element_count(shape_)}, part.device());
      for_each_run(shape_, space.box, [&](const Box& run, Index in_whole, Index in_part) {
        const Range values{0, volume_of(run)};
        copy(part.flat().part(values.shifted(in_part)), whole.part(values.shifted(in_whole)));
      });
      space.holders.allreduce(whole);
    }
    if (ranks.rank() == 0) values_ = download<const float>(whole.given() ? whole : part);
  }

  double operator()(Index a, Index b, Index c) const {
    return values_[(a * shape_[1] + b) * shape_[2] + c];
  }

  /// The relative L2 error of randomly chosen elements.
  [[nodiscard]] double sampled_error(const Lookup& exact, Index samples) const {
    if (values_.empty()) return 0;
    std::vector<double> found(samples);
    std::vector<double> right(samples);
    for_each(Cpu{}, samples, [&](Index sample) {
      const RandomWords words = random_words(0, 0, sample);
      const Index a = words.a % shape_[0];
      const Index b = words.b % shape_[1];
      const Index c = words.c % shape_[2];
      found[sample] = (*this)(a, b, c);
      right[sample] = exact(a, b, c);
    });
    return relative_error(found, right);
  }

 private:
  Shape shape_;
  std::vector<float> values_;
};

void fill_with_noise(const View<float>& part, const Space& space, std::uint64_t stream) {
  std::vector<float> values(part.size());
  for_each_run(space.whole, space.box, [&](const Box& run, Index in_whole, Index in_part) {
    for (Index i = 0, count = volume_of(run); i < count; ++i)
      values[in_part + i] =
          static_cast<float>(uniform(random_words(0, stream, in_whole + i).a) - 0.5);
  });
  copy(view_of(values), part);
}

/// Holds an object and its projections, on which each operation is timed and checked.
class Workbench {
 public:
  Workbench(const Context& context, const BenchSettings& settings, const Record& record,
            TomoWorkload workload)
      : context_(context),
        settings_(settings),
        record_(record),
        device_(context.device()),
        workload_(std::move(workload)),
        plan_(plan_for("sirt")),
        geometry_(plan_.geometry.used),
        shares_(all_shares()),
        share_(shares_.at(context.ranks.rank())),
        volume_(shape_of(piece_box(geometry_, share_)), device_),
        projections_(shape_of(projection_box(geometry_, share_)), device_) {}

  [[nodiscard]] Precision usual() const { return plan_.footprint.projector.precision; }

  void forward(const std::string& name, Precision precision) const {
    SpreadProjector projector = start(geometry_, BackProjection::voxel_driven, precision);
    draw_object(projector);
    const Cost cost = time([&] { projector.forward(volume_, projections_); });
    const Lookup object = volume(projector);
    const Lookup exact = [&](Index view, Index row, Index column) {
      return forward_at(geometry_, object, view, row, column);
    };
    finish(name, cost,
           projections(projector).sampled_error(exact, geometry_.deformation ? 512 : 4096),
           precision);
    if (settings_.noise) fill_with_noise(projections_, projector.range(), 2);
  }

  void back(const std::string& name, BackProjection back, Precision precision) const {
    SpreadProjector projector = start(geometry_, back, precision);
    const Cost cost = time([&] { projector.adjoint(projections_, volume_); });
    const Lookup data = projections(projector);
    const Lookup exact = [&](Index z, Index y, Index x) {
      return back_at(geometry_, data, z, y, x, back);
    };
    const bool quick = back != BackProjection::matched && !geometry_.deformation;
    finish(name, cost, volume(projector).sampled_error(exact, quick ? 4096 : 256), precision);
  }

  /// Its jobs divide their work in another way.
  void fdk() const {
    if (context_.ranks.size() > 1) return;
    const Fbp fbp = plan_for("fdk").settings.method.fbp(geometry_);
    SpreadProjector projector = start(fbp.filtered_geometry(), BackProjection::unweighted, usual());
    const std::vector<float> unfiltered = download(projections_);
    const auto restore = [&] { copy(view_of(unfiltered), projections_); };
    const Cost cost = time(
        [&] {
          fbp.filter(share_, projections_, projections_);
          projector.adjoint(projections_, volume_);
        },
        restore);
    restore();
    const Lookup data = projections(projector);
    const Lookup exact = [&](Index z, Index y, Index x) {
      return fdk_at(geometry_, data, z, y, x);
    };
    // A sample's cost grows with the views and the columns.
    const Index samples = std::clamp<Index>(
        (Index{1} << 25) / (std::ssize(geometry_.views) * geometry_.columns), 64, 4096);
    finish("fdk", cost, volume(projector).sampled_error(exact, samples), usual());
  }

  /// The check follows the second step, whose change is large enough to show a fault.
  void sirt(const std::string& name = "sirt") const {
    MethodSettings method = plan_.settings.method;
    SpreadProjector projector = start(geometry_, method.back_projection(), usual());
    fill(volume_, 0);
    const std::unique_ptr<IterativeMethod> sirt = method.method().make(
        {one_subset(projector), projections_, volume_, geometry_, method, context_.log});
    sirt->step();
    const Lookup before = volume(projector);
    sirt->step();
    const Lookup data = projections(projector);
    const Lookup exact = [&](Index z, Index y, Index x) {
      return sirt_at(geometry_, data, before, z, y, x);
    };
    const double error = volume(projector).sampled_error(exact, 24);
    reset_peak_memory(device_);
    finish(name, time([&] { sirt->step(); }), error, usual());
  }

  /// SIRT's pass over 16 subsets. `sirt` checks the update, and this their projectors.
  void subsets() const {
    constexpr Index count = 16;
    if (context_.ranks.size() > 1 || std::ssize(geometry_.views) < count) return;
    MethodSettings method = plan_.settings.method;
    SpreadProjector whole = start(geometry_, method.back_projection(), usual());
    ViewSubsets all(geometry_, {}, count, shares_, plan_.partition.grid,
                    {device_, method.back_projection(), usual()});
    const Subsets parts = all.masked_by({}, {});
    const Array<float> data = whole.range().make_vector();
    draw_object(whole);
    for (const Subset& part : parts) part.op->forward(volume_, data.part(part.items));
    const Lookup object = volume(whole);
    const Lookup integral = [&](Index place, Index row, Index column) {
      return forward_at(geometry_, object, all.view_at(place), row, column);
    };
    const double forward =
        Snapshot(data, whole.range(), context_.ranks).sampled_error(integral, 512);
    copy(projections_, data);
    all.reorder(data);
    adjoint_of_all(parts, data, volume_, whole.domain().make_vector());
    const Lookup given = projections(whole);
    const Lookup sum = [&](Index z, Index y, Index x) {
      return back_at(geometry_, given, z, y, x);
    };
    const double back = volume(whole).sampled_error(sum, 512);
    fill(volume_, 0);
    reset_peak_memory(device_);
    const std::unique_ptr<IterativeMethod> sirt =
        method.method().make({parts, data, volume_, geometry_, method, context_.log});
    finish("sirt-subsets", time([&] { sirt->step(); }), std::max(forward, back), usual());
  }

  /// CGLS or total variation. From zeros, the first step of either is a multiple of g = A^T b:
  /// |g|^2 / |A g|^2, or with a lambda too small to matter 1 / max(A^T A 1).
  void descent(const std::string& name, const std::string& suffix = "") const {
    MethodSettings method = plan_for(name).settings.method;
    if (name == "tv" && settings_.noise) method.lambda_relative = 1e-6;
    SpreadProjector projector = start(geometry_, method.back_projection(), usual());
    const double length = first_step_length(projector, name == "cgls");
    fill(volume_, 0);
    const Log silent;
    const std::unique_ptr<IterativeMethod> solver = method.method().make(
        {one_subset(projector), projections_, volume_, geometry_, method, silent});
    solver->step();
    const Lookup data = projections(projector);
    const Lookup exact = [&](Index z, Index y, Index x) {
      return length * back_at(geometry_, data, z, y, x, BackProjection::matched);
    };
    const double error = volume(projector).sampled_error(exact, 128);
    reset_peak_memory(device_);
    finish(name + suffix, time([&] { solver->step(); }), error, usual());
  }

  /// Only the projections of `forward`.
  void prepare() const {
    SpreadProjector projector = start(geometry_, BackProjection::voxel_driven, usual());
    draw_object(projector);
    projector.forward(volume_, projections_);
    if (settings_.noise) fill_with_noise(projections_, projector.range(), 2);
  }

  /// The operators with float32 weights, and those for a sample that moves by 1/64 of its side.
  void variants() {
    if (context_.ranks.size() > 1) return;
    forward("forward-full", Precision::full);
    back("back-full", BackProjection::voxel_driven, Precision::full);
    back("back-matched", BackProjection::matched, Precision::full);
    back("back-matched-fast", BackProjection::matched, Precision::fast);
    const KeyFields field =
        test_warp(geometry_.volume, static_cast<double>(geometry_.volume[2]) / 64);
    geometry_ = deformed_by(field, geometry_, true, device_);
    forward("forward-deformed", usual());
    back("back-deformed", BackProjection::voxel_driven, usual());
  }

 private:
  void draw_object(const SpreadProjector& projector) const {
    if (settings_.noise) return fill_with_noise(volume_, projector.domain(), 1);
    draw_ellipsoids(benchmark_blobs(geometry_.volume), Profile::gaussian,
                    static_cast<float>(static_cast<double>(share_.piece.begin) -
                                       middle_of(geometry_.volume[0])),
                    volume_);
  }

  [[nodiscard]] double first_step_length(SpreadProjector& projector, bool is_line_search) const {
    const Array<float> projected = projector.range().make_vector();
    is_line_search ? projector.adjoint(projections_, volume_) : fill(volume_, 1);
    projector.forward(volume_, projected);
    if (is_line_search)
      return projector.domain().inner(volume_, volume_) /
             projector.range().inner(projected, projected);
    projector.adjoint(projected, volume_);
    return 1 / projector.domain().max(volume_);
  }

  [[nodiscard]] tomo::Plan plan_for(const std::string& method) const {
    return workload_.plan(planning_run(context_), settings_, method);
  }

  /// Of the whole job in one pass. As the peers do, it includes the rows that see nothing.
  [[nodiscard]] Shares all_shares() const {
    const Schedule& schedule = plan_.partition.schedule;
    Shares shares = schedule.shares(geometry_, {0, geometry_.volume[0]});
    if (schedule.grid.rows > 1) return shares;
    for (Share& share : shares) share.rows = share.all_rows = {0, geometry_.rows};
    return shares;
  }

  [[nodiscard]] Snapshot volume(const SpreadProjector& of) const {
    return {volume_, of.domain(), context_.ranks};
  }
  [[nodiscard]] Snapshot projections(const SpreadProjector& of) const {
    return {projections_, of.range(), context_.ranks};
  }

  [[nodiscard]] SpreadProjector start(const Geometry& geometry, BackProjection back,
                                      Precision precision) const {
    reset_peak_memory(device_);
    return {geometry, shares_, share_.views, plan_.partition.grid, {device_, back, precision}};
  }

  /// The checks' memory does not count.
  struct Cost {
    Timing timing;
    Index peak_bytes;
  };

  [[nodiscard]] Cost time(
      const std::function<void()>& call, const std::function<void()>& prepare = [] {}) const {
    return {time_calls(context_, settings_.repeats, call, prepare), peak_memory(device_)};
  }

  void finish(const std::string& name, Cost cost, double error, Precision precision) const {
    const double rounded = is_about_z(geometry_) ? 5e-4 : 3e-3;
    record_(context_, {name, cost.timing, error, precision == Precision::full ? 1e-5 : rounded,
                       cost.peak_bytes});
  }

  const Context& context_;
  const BenchSettings& settings_;
  const Record& record_;
  Device device_;
  TomoWorkload workload_;
  tomo::Plan plan_;
  Geometry geometry_;
  Shares shares_;
  Share share_;
  Array<float> volume_;
  Array<float> projections_;
};

}  // namespace

void bench_t1(const Context& context, const BenchSettings& settings, const Record& record) {
  const Index side = settings.side(1024);
  const Index slices = settings.slices.value_or(settings.side(256));
  const Workbench bench(context, settings, record,
                        {{side, slices, side}, {slices, side, side}, 180});
  bench.forward("forward", bench.usual());
  bench.back("back", BackProjection::voxel_driven, bench.usual());
  bench.sirt();
  bench.subsets();
}

void bench_t2(const Context& context, const BenchSettings& settings, const Record& record) {
  TomoWorkload cone = cone_scan(settings);
  {
    Workbench bench(context, settings, record, cone);
    bench.forward("forward", bench.usual());
    bench.back("back", BackProjection::voxel_driven, bench.usual());
    bench.fdk();
    bench.sirt();
    bench.subsets();
    bench.descent("cgls");
    bench.descent("tv");
    bench.variants();
  }
  cone.tilt = {1, 1, 1};
  const Workbench tilted(context, settings, record, cone);
  tilted.prepare();
  tilted.sirt("sirt-tilted");
  tilted.descent("cgls", "-tilted");
}

void bench_t3(const Context& context, const BenchSettings& settings, const Record& record) {
  Workbench bench(context, settings, record,
                  full_turn(settings, 512, {BeamShape::parallel, {}, {}, 30}));
  bench.forward("forward", bench.usual());
  bench.back("back", BackProjection::voxel_driven, bench.usual());
  bench.sirt();
  bench.descent("cgls");
  bench.variants();
}

}  // namespace ff::jobs
