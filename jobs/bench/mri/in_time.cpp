// Scans in time, with white samples and given maps: M5 is a movie of slices, and M6 a volume in a
// temporal subspace.
#include <numbers>

#include "jobs/bench/bench.hpp"
#include "jobs/bench/mri/exact_penalties.hpp"
#include "jobs/bench/mri/probes.hpp"
#include "kernels/mri/coils/coil_maps.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/mri/cg_sense.hpp"
#include "src/mri/movie_normal.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "src/mri/subspace.hpp"
#include "src/solve/fista.hpp"

namespace ff::jobs {
namespace {

/// A job's plan and this rank's coils, for spokes of twice the image's side.
struct TimedScan {
  TimedScan(const Context& context, const BenchSettings& bench, const Shape& shape,
            mri::Trajectory spokes, Index coils, mri::Settings settings)
      : run(planning_run(context)),
        positions(std::move(spokes)),
        samples(
            white({coils, std::ssize(positions) / (2 * shape[2]), 2 * shape[2]}, 2, Device::cpu)),
        plan(plan_for(bench, shape, std::move(settings))),
        maps(mri::with_coils(shape, share.own().size()), context.device()) {
    row.ranks = plan.partition.group;
    nufft::draw_ring_of_coils(coils, share.own(), maps);
  }

  [[nodiscard]] mri::Plan plan_for(const BenchSettings& bench, const Shape& shape,
                                   mri::Settings settings) const {
    settings.scan.trajectory = {mri::Units::cycles_per_pixel, mri::ThirdColumn::kz};
    settings.scan.maps = blank_array({1, 1, samples.extent(0), shape[0], shape[1], shape[2]}, true);
    settings.scan.delays = {"off"};
    settings.nufft = bench.nufft;
    const Source trajectory =
        memory_source("the trajectory", positions.data(), {NumberType::Kind::real, sizeof(double)},
                      {samples.extent(1), samples.extent(2), 3}, Device::cpu);
    return mri::plan(run, mri::scan_of(memory_source("the samples", samples), trajectory),
                     settings);
  }

  [[nodiscard]] std::unique_ptr<mri::Nufft> exact_transform(
      const View<const mri::KPoint>& trajectory) const {
    return std::make_unique<mri::Nufft>(
        mri::Grid(plan.input->geometry.solved, 2, nufft::widest_kernel), trajectory, 1);
  }

  [[nodiscard]] double error_limit() const {
    return plan.settings.nufft.error_limit(plan.encoding().grid(plan.input->scan.most_samples()));
  }

  Run run;
  Run row = run;  ///< of the ranks that divide the coils
  mri::Trajectory positions;
  Array<Complex> samples;
  mri::Plan plan;
  mri::CoilShare share{run, plan.coils};
  mri::Measurements measurements{row, *plan.input, share};
  Array<Complex> maps;
};

/// Of this rank's last frame, against the direct adjoint of the most exact forward transform.
double movie_error(const TimedScan& scan, mri::MovieNormal& normal, Range own,
                   const View<const Complex>& frames) {
  const Array<Complex> result(frames.shape(), frames.device());
  normal.apply(as_floats(frames), as_floats(result));
  if (own.empty()) return 0;
  const auto last_of = [&](const View<const Complex>& images) {
    return images.part({own.size() - 1, own.size()}).reshaped(scan.plan.unknowns());
  };
  const Array<mri::KPoint> trajectory =
      upload(scan.plan.input->layout(scan.plan.movies[0][own.end - 1]).positions, frames.device());
  const Array<Complex> seen({scan.maps.extent(0), trajectory.size()}, frames.device());
  scan.exact_transform(trajectory)->forward(last_of(frames), scan.maps, seen);
  return adjoint_error(scan.row.ranks, last_of(result), trajectory, scan.maps, seen);
}

double penalty_error(mri::MethodSettings method, const Space& space,
                     const View<const Complex>& frames) {
  const float weight = method.block ? 4 : 0.25F;  // which takes about half of white frames
  const Array<Complex> result(frames.shape(), frames.device());
  copy(frames, result);
  method.shifts = false;
  method.method().penalty(space, method)->prox(weight, as_floats(result));
  return method.block ? low_rank_error(space, *method.block, weight, result)
                      : variation_error(space, weight, result);
}

void time_movie(const Context& context, const BenchSettings& settings, const Record& record,
                const std::string& name) {
  constexpr Index count = 64;
  constexpr Index spokes = 21;
  const Device device = context.device();
  const Index side = std::max<Index>(settings.side(320), 8);
  mri::Settings recon;
  recon.method.name = name;
  recon.scan.frames.readouts = spokes;
  reset_peak_memory(device);
  TimedScan scan(context, settings, {1, side, side}, mri::golden_radial(count * spokes, 2 * side),
                 settings.coils.value_or(16), recon);
  const mri::MethodSettings& method = scan.plan.settings.method;
  const Space space =
      mri::space_of_movie(scan.plan, count, device, mri::same_coils(scan.run, scan.plan));
  const Range own = space.box[0];
  const Array<Complex> right_side(space.shape, device);
  mri::MovieNormal normal(scan.row, scan.plan, scan.measurements, scan.maps, space,
                          std::span(scan.plan.movies[0]).subspan(own.begin, own.size()),
                          right_side);
  const Array<Complex> frames = white(space.shape, 1, device, own.begin * side * side);
  const double of_operator = movie_error(scan, normal, own, frames);
  const double error = std::max(worst_error(context.ranks, of_operator),
                                worst_error(context.ranks, penalty_error(method, space, frames)));

  // A lambda that spares nearly all singular values, which takes longest.
  const double largest = normal.largest_of_frames();
  const std::unique_ptr<Penalty> penalty = method.method().penalty(space, method);
  Fista fista({normal, as_floats(right_side), normal.data_squared()}, largest,
              method.method().ridge * largest, *penalty, 0.01 * largest, as_floats(frames));
  const Timing step = time_calls(context, settings.repeats, [&] { fista.step(); });
  record(context, {name, step, error, scan.error_limit(), peak_memory(device)});
}

/// Of the last term, likewise.
double subspace_error(const TimedScan& scan, const View<const Complex>& terms,
                      const View<const Complex>& result) {
  const Device device = terms.device();
  const mri::Basis& basis = scan.plan.input->basis.value();
  const mri::SampleLayout layout = scan.plan.input->layout(0);
  const Array<mri::KPoint> trajectory = upload(layout.positions, device);
  const Array<Complex> seen({scan.maps.extent(0), trajectory.size()}, device);
  mri::SubspaceTransform(scan.exact_transform(trajectory), basis, layout.basis_times,
                         terms.size() / basis.terms, 1)
      .forward(terms, scan.maps, seen);
  std::vector<Complex> factors(layout.basis_times.size());
  std::ranges::transform(layout.basis_times, factors.begin(),
                         [&](Index time) { return conj(basis.at(basis.terms - 1, time)); });
  nufft::scale_samples(upload(factors, device), seen);
  return adjoint_error(
      scan.row.ranks,
      result.part({basis.terms - 1, basis.terms}).reshaped(scan.plan.input->geometry.solved),
      trajectory, scan.maps, seen);
}

}  // namespace

void bench_m5(const Context& context, const BenchSettings& settings, const Record& record) {
  for (const std::string name : {"temporal-tv", "llr"}) time_movie(context, settings, record, name);
}

void bench_m6(const Context& context, const BenchSettings& settings, const Record& record) {
  constexpr Index terms = 5;
  constexpr Index times = 500;
  const Device device = context.device();
  const Index side = std::max<Index>(settings.side(192), 8);
  std::vector<double> cosines;
  for (Index i = 0; i < terms * times; ++i) {
    const Index term = i / times;
    cosines.push_back(std::cos(std::numbers::pi *
                               static_cast<double>(term * (2 * (i % times) + 1)) / (2 * times)));
  }
  mri::Settings recon;
  recon.scan.frames.basis = table_source("the basis", cosines, {terms, times});
  const Index trains = ceil_div(32, settings.shrink * settings.shrink);
  reset_peak_memory(device);
  TimedScan scan(context, settings, {side, side, side},
                 mri::golden_radial_3d(trains * times, 2 * side), settings.coils.value_or(8),
                 recon);
  const Communicator& ranks = scan.row.ranks;
  const Array<Complex> image = white(scan.plan.unknowns(), 1, device);
  const Array<Complex> result(image.shape(), device);
  Timing step{};
  Index peak = 0;
  {
    mri::SeriesOperators operators(scan.plan, scan.maps.extent(0), device);
    operators.select(scan.row, scan.measurements, scan.maps, 0);
    std::shared_ptr<const mri::NormalTransform> normal;
    const Timing planning = time_call(context, [&] { normal = operators.normal(ranks); }, [] {});
    mri::CgSense cg(*normal, scan.maps, ranks, as_floats(image), 0, 0, result);
    step = time_calls(context, settings.repeats, [&] { cg.method().step(); });
    peak = peak_memory(device);
    mri::CoilNormal(*normal, scan.maps, image.shape(), device, ranks)
        .apply(as_floats(image), as_floats(result));
    context.log.note("  planning {:.1f} ms", planning.milliseconds);
  }
  record(context,
         {"subspace", step, subspace_error(scan, image, result), scan.error_limit(), peak});
}

}  // namespace ff::jobs
