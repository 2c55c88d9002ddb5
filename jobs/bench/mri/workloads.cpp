// The SENSE operator with white input: M1 and M2 on golden-angle radial scans, and M3 on a
// Cartesian one.
#include "jobs/bench/bench.hpp"
#include "jobs/bench/mri/probes.hpp"
#include "kernels/mri/coils/coil_maps.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/mri/cg_sense.hpp"
#include "src/mri/reconstruct.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "src/mri/sense.hpp"

namespace ff::jobs {
namespace {

using namespace mri;

/// A scan with given coil maps, and a white image.
class SenseBench {
 public:
  SenseBench(const Context& context, const BenchSettings& settings, const Record& record,
             const Shape& shape, Trajectory positions, Index coils)
      : context_(context),
        settings_(settings),
        record_(record),
        shape_(shape),
        positions_(std::move(positions)),
        all_coils_(coils),
        coils_(own_coils(context, coils)),
        maps_(with_coils(shape, coils_.size()), context.device()),
        seen_({coils_.size(), std::ssize(positions_)}, context.device()) {
    round_to_float(positions_);
    trajectory_ = upload(positions_, context.device());
    nufft::draw_ring_of_coils(all_coils_, coils_, maps_);
  }

  void time_transforms() const {
    const Device device = context_.device();
    const Communicator& ranks = context_.ranks;
    const Index count = trajectory_.size();
    const mri::Plan plan = plan_for({}, 1);
    const double limit = error_limit(plan);
    reset_peak_memory(device);
    const Array<Complex> image = white(shape_, 1, device);
    const Array<Complex> samples = white(seen_.shape(), 2, device, coils_.begin * count);
    std::unique_ptr<Transform> transform;
    const Timing planning = time([&] {
      transform.reset();
      transform =
          plan.encoding().transform({}, trajectory_, {}, nullptr, plan.partition.coil_batch);
    });
    Sense sense(*transform, maps_, all_coils_, ranks);
    const Timing forward = time([&] { sense.forward(image, seen_); });
    const double own_error =
        coils_.empty()
            ? 0
            : relative_error(probed(seen_, count),
                             direct_forward(trajectory_, maps_, image, probes_among(count)));
    record_(context_,
            {"forward", forward, worst_error(ranks, own_error), limit, peak_memory(device)});
    const Timing adjoint = time([&] { sense.adjoint(samples, image); });
    record_(context_, {"adjoint", adjoint, adjoint_error(ranks, image, trajectory_, maps_, samples),
                       limit, peak_memory(device)});
    context_.log.note("  {}; {} coils at once; planning {:.1f} ms",
                      describe(plan.encoding().grid(count)), plan.partition.coil_batch,
                      planning.milliseconds);
  }

  /// Further sets are the maps of rings with more coils.
  void time_step(const std::string& name, Index sets) const {
    time_step(name, plan_for({}, sets), trajectory_);
  }

  /// For readouts of that length. The field rises evenly along x, over 5 cycles in a readout. That
  /// equals a drift of the trajectory, so the plain direct sum can check it.
  void time_off_resonant_step(Index readout) const {
    constexpr double cycles = 5;
    const auto side = static_cast<double>(shape_[2]);
    const double slope = cycles / side / (static_cast<double>(readout) * 1e-5);  // Hz per pixel
    std::vector<double> hertz(element_count(shape_));
    for (Index i = 0; i < std::ssize(hertz); ++i)
      hertz[i] = slope * (static_cast<double>(i % shape_[2]) - std::floor(side / 2));
    std::vector<double> times(positions_.size());
    Trajectory drifted = positions_;
    for (Index i = 0; i < std::ssize(times); ++i) {
      times[i] = static_cast<double>(i % readout) * 1e-5;
      drifted[i].x += slope * times[i];
    }
    FieldSettings field;
    field.map = table_source("the field", hertz, shape_);
    field.times = table_source("the times", times, {std::ssize(times)});
    field.fill = false;
    time_step("off-resonance", plan_for(field, 1), upload(drifted, context_.device()));
  }

 private:
  [[nodiscard]] Timing time(const std::function<void()>& call) const {
    return time_calls(context_, settings_.repeats, call);
  }

  [[nodiscard]] double error_limit(const mri::Plan& plan) const {
    return plan.settings.nufft.error_limit(plan.encoding().grid(trajectory_.size()));
  }

  /// Of CG-SENSE.
  [[nodiscard]] mri::Plan plan_for(const FieldSettings& field, Index sets) const {
    const Index count = trajectory_.size();
    mri::Settings settings;
    settings.scan.trajectory = {Units::cycles_per_pixel, ThirdColumn::kz};
    settings.scan.maps = blank_array({1, sets, all_coils_, shape_[0], shape_[1], shape_[2]}, true);
    settings.scan.delays = {"off"};
    settings.scan.field = field;
    settings.nufft = settings_.nufft;
    const Source trajectory =
        memory_source("the trajectory", positions_.data(), {NumberType::Kind::real, sizeof(double)},
                      {count, 3}, Device::cpu);
    return mri::plan(planning_run(context_),
                     mri::scan_of(blank_array({all_coils_, count}, true), trajectory), settings);
  }

  [[nodiscard]] Array<Complex> map_sets(Index sets) const {
    Array<Complex> all(with_coils(with_sets(shape_, sets), coils_.size()), context_.device());
    for (Index i = 0; i < coils_.size() * sets; ++i) {
      const View<Complex> map =
          all.reshaped(with_coils(shape_, coils_.size() * sets)).part({i, i + 1});
      nufft::draw_ring_of_coils(all_coils_ + i % sets, Range{0, 1}.shifted(coils_.begin + i / sets),
                                map);
    }
    return all;
  }

  /// The normal operator is checked, for the first set, against the direct adjoint of the most
  /// exact forward transform along `exact`.
  void time_step(const std::string& name, const mri::Plan& plan,
                 const View<const KPoint>& exact) const {
    const Device device = context_.device();
    const Array<Complex> several = plan.sets() > 1 ? map_sets(plan.sets()) : Array<Complex>();
    const View<const Complex> maps = plan.sets() > 1 ? several : maps_;
    const Array<Complex> image = white(with_sets(shape_, plan.sets()), 1, device);
    const Array<Complex> result(image.shape(), device);
    Nufft(Grid(shape_, 2, nufft::widest_kernel), exact, std::min(plan.partition.coil_batch, 4))
        .forward(image, maps, seen_);
    reset_peak_memory(device);
    const std::unique_ptr<Transform> transform =
        plan.encoding().transform(context_.log, trajectory_, plan.input->layout(0).times,
                                  plan.input->field_of(0, shape_), plan.partition.coil_batch);
    std::unique_ptr<NormalTransform> gram;
    const Timing planning = time([&] {
      gram.reset();
      gram = plan.encoding().normal(*transform, trajectory_, {}, plan.partition.coil_batch);
    });
    const auto make_cg = [&] {
      return CgSense(*gram, maps, context_.ranks, as_floats(image), 0, 0, result);
    };
    {
      CgSense probe = make_cg();
      SplitNormal& normal = probe.normal();
      normal.apply(normal.piece_of(as_floats(image)), normal.piece_of(as_floats(result)));
      probe.gather_image();
    }
    const double error =
        adjoint_error(context_.ranks, result.reshaped(shape_), exact, maps_, seen_);
    CgSense cg = make_cg();
    const Timing step = time([&] { cg.method().step(); });
    record_(context_, {name, step, error, error_limit(plan), peak_memory(device)});
    context_.log.note("  planning {:.1f} ms", planning.milliseconds);
  }

  const Context& context_;
  const BenchSettings& settings_;
  const Record& record_;
  Shape shape_;
  Trajectory positions_;
  Index all_coils_;
  Range coils_;
  Array<Complex> maps_;
  Array<Complex> seen_;
  Array<KPoint> trajectory_;
};

/// Every second line along y and z, and all within 12 of the centre.
Trajectory accelerated_lines(Index side) {
  const auto frequency = [&](Index n) {
    return static_cast<double>(n) / static_cast<double>(side);
  };
  Trajectory positions;
  for (Index line = 0; line < side * side; ++line) {
    const Index z = line / side - side / 2;
    const Index y = line % side - side / 2;
    if ((z % 2 != 0 || y % 2 != 0) && std::max({z, y, -z - 1, -y - 1}) >= 12) continue;
    for (Index x = -(side / 2); x < side - side / 2; ++x)
      positions.push_back({frequency(x), frequency(y), frequency(z)});
  }
  return positions;
}

}  // namespace

void bench_m1(const Context& context, const BenchSettings& settings, const Record& record) {
  const Index side = settings.side(320);
  const SenseBench bench(context, settings, record, {1, side, side},
                         golden_radial(512 / settings.shrink, 2 * side),
                         settings.coils.value_or(32));
  bench.time_transforms();
  bench.time_step("normal", 1);
  bench.time_off_resonant_step(2 * side);
}

void bench_m2(const Context& context, const BenchSettings& settings, const Record& record) {
  const Index side = std::max<Index>(settings.side(192), 2);
  const SenseBench bench(context, settings, record, {side, side, side},
                         golden_radial_3d(16384 / settings.shrink / settings.shrink, 2 * side),
                         settings.coils.value_or(16));
  bench.time_transforms();
  bench.time_step("normal", 1);
}

void bench_m3(const Context& context, const BenchSettings& settings, const Record& record) {
  const Index side = std::max<Index>(settings.side(256), 2);
  const SenseBench bench(context, settings, record, {side, side, side}, accelerated_lines(side),
                         settings.coils.value_or(16));
  bench.time_transforms();
  bench.time_step("normal", 1);
  bench.time_step("normal-two-sets", 2);
}

}  // namespace ff::jobs
