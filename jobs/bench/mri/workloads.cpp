// M1 and M2: the SENSE operator on golden-angle radial scans, with white input.
#include <numbers>

#include "jobs/bench/bench.hpp"
#include "jobs/bench/mri/direct_sum.hpp"
#include "kernels/mri/coils/coil_maps.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/mri/cg_sense.hpp"
#include "src/mri/reconstruct.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "src/mri/sense.hpp"

namespace ff::jobs {
namespace {

using namespace mri;

constexpr Index probe_count = 512;

/// exp(2 pi i U), with U from the SplitMix64 generator, as the peers were given it, from value
/// `first` on.
Array<Complex> white(const Shape& shape, std::uint64_t stream, Device device, Index first = 0) {
  std::vector<Complex> values(element_count(shape));
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::uint64_t z = ((stream << 32U) + first + i + 1) * 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30U) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27U) * 0x94D049BB133111EB;
    const double fraction = static_cast<double>((z ^ z >> 31U) >> 11U) * 0x1p-53;
    values[i] = std::polar(1.0F, static_cast<float>(2 * std::numbers::pi * fraction));
  }
  Array<Complex> array(shape, device);
  copy(view_of(values), array);
  return array;
}

std::vector<Index> probes_among(Index count) {
  std::vector<Index> probes(probe_count);
  for (Index i = 0; i < probe_count; ++i) probes[i] = random_words(0, 0, i).a % count;
  return probes;
}

/// The values at the probes of each run of `length`.
nufft::ExactValues probed(const View<const Complex>& result, Index length) {
  const std::vector<Complex> values = download(result);
  nufft::ExactValues found;
  for (Index first = 0; first < result.size(); first += length) {
    for (const Index probe : probes_among(length)) found.emplace_back(values[first + probe]);
  }
  return found;
}

nufft::ExactValues summed(const Communicator& ranks, nufft::ExactValues values) {
  auto* const parts = reinterpret_cast<double*>(values.data());
  std::ranges::copy(ranks.allreduce_each({parts, parts + 2 * values.size()}), parts);
  return values;
}

/// Of CG-SENSE, with coil maps that are given.
mri::Plan plan_sense(const Context& context, const NufftSettings& nufft, const Shape& shape,
                     const Trajectory& positions, Index coils) {
  const Index count = std::ssize(positions);
  mri::Settings settings;
  settings.scan.trajectory = {Units::cycles_per_pixel, ThirdColumn::kz};
  settings.scan.maps = blank_array({coils, shape[0], shape[1], shape[2]}, true);
  settings.nufft = nufft;
  const Source trajectory =
      memory_source("the trajectory", positions.data(), {NumberType::Kind::real, sizeof(double)},
                    {count, 3}, Device::cpu);
  return mri::plan(planning_run(context),
                   mri::scan_of(blank_array({coils, count}, true), trajectory), settings);
}

void bench_sense(const Context& context, const BenchSettings& settings, const Record& record,
                 const Shape& shape, Trajectory&& positions, Index all_coils) {
  const Device device = context.device();
  const Communicator& ranks = context.ranks;
  const Range coils = share_of({0, all_coils}, ranks.size(), ranks.rank());
  const Index voxels = element_count(shape);
  const Index count = std::ssize(positions);
  round_to_float(positions);
  const mri::Plan plan = plan_sense(context, settings.nufft, shape, positions, all_coils);
  const Grid grid = plan.settings.nufft.grid(shape, count);
  const double limit = plan.settings.nufft.error_limit(grid);
  const auto time = [&](const std::function<void()>& call) {
    return time_calls(context, settings.repeats, call);
  };

  reset_peak_memory(device);
  const Array<KPoint> trajectory = upload(positions, device);
  const Array<Complex> maps({coils.size(), shape[0], shape[1], shape[2]}, device);
  nufft::draw_ring_of_coils(all_coils, coils, maps);
  const Array<Complex> image = white(shape, 1, device);
  const Array<Complex> samples = white({coils.size(), count}, 2, device, coils.begin * count);
  const Array<Complex> seen({coils.size(), count}, device);
  const Array<Complex> result(shape, device);
  const auto adjoint_error = [&](const View<const Complex>& of) {
    return relative_error(
        probed(result, voxels),
        summed(ranks, direct_adjoint(trajectory, maps, of, probes_among(voxels))));
  };

  std::optional<Nufft> transform;
  const Timing planning = time([&] {
    transform.reset();
    transform.emplace(plan.transform(trajectory));
  });
  std::optional<Sense> sense(std::in_place, *transform, maps, all_coils, ranks);
  const Timing forward = time([&] { sense->forward(image, seen); });
  const double own_error =
      coils.empty() ? 0
                    : relative_error(probed(seen, count),
                                     direct_forward(trajectory, maps, image, probes_among(count)));
  record({"forward", forward, ranks.max(std::isnan(own_error) ? INFINITY : own_error), limit,
          peak_memory(device)});
  const Timing adjoint = time([&] { sense->adjoint(samples, result); });
  record({"adjoint", adjoint, adjoint_error(samples), limit, peak_memory(device)});

  // The normal operator is checked against the direct adjoint of the most exact forward transform.
  sense.reset();
  transform.emplace(Grid(shape, 2, nufft::widest_kernel), trajectory, std::min(plan.coil_batch, 4));
  transform->forward(image, maps, seen);
  transform.reset();
  reset_peak_memory(device);
  std::optional<Toeplitz> toeplitz;
  const Timing normal_planning = time([&] {
    toeplitz.reset();
    toeplitz.emplace(plan.toeplitz(trajectory, {}));
  });
  const auto make_cg = [&] {
    return CgSense(*toeplitz, maps, ranks, as_floats(image), 0, 0, result);
  };
  {
    CgSense probe = make_cg();
    SplitNormal& normal = probe.normal();
    normal.apply(normal.piece_of(as_floats(image)), normal.piece_of(as_floats(result)));
    probe.gather_image();
  }
  const double error = adjoint_error(seen);
  CgSense cg = make_cg();
  const Timing step = time([&] { cg.method().step(); });
  record({"normal", step, error, limit, peak_memory(device)});
  context.log.note("  {}; {} coils at once; planning {:.1f} ms, and {:.1f} ms for normal",
                   describe(grid), plan.coil_batch, planning.milliseconds,
                   normal_planning.milliseconds);
}

}  // namespace

void bench_m1(const Context& context, const BenchSettings& settings, const Record& record) {
  const Index side = settings.side(320);
  bench_sense(context, settings, record, {1, side, side},
              golden_radial(512 / settings.shrink, 2 * side), settings.coils.value_or(32));
}

void bench_m2(const Context& context, const BenchSettings& settings, const Record& record) {
  const Index side = std::max<Index>(settings.side(192), 2);
  bench_sense(context, settings, record, {side, side, side},
              golden_radial_3d(16384 / settings.shrink / settings.shrink, 2 * side),
              settings.coils.value_or(16));
}

}  // namespace ff::jobs
