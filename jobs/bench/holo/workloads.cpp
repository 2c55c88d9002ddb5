// H1 and H2: from 8-bit RGB views to the fields of three wavelengths, transfer functions included.
#include <fmt/ranges.h>

#include "jobs/bench/bench.hpp"
#include "jobs/bench/holo/direct_sum.hpp"
#include "jobs/bench/holo/views.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/holo/reconstruct.hpp"
#include "src/holo/synthesis.hpp"

namespace ff::jobs {
namespace {

/// Of all channels, from each rank's own.
std::vector<holo::Exact> probed_values(const Communicator& ranks, Range channels,
                                       const View<const Complex>& fields,
                                       const std::vector<Index>& pixels) {
  std::vector<Complex> values(3 * pixels.size());
  Complex* next = values.data() + channels.begin * std::ssize(pixels);
  for (Index channel = 0; channel < channels.size(); ++channel) {
    for (const Index pixel : pixels)
      *next++ = download(holo::plane_of(fields, channel).flat().part({pixel, pixel + 1}))[0];
  }
  ranks.allreduce(view_of(values));
  return {values.begin(), values.end()};
}

/// From the levels themselves, so that it checks their loading too.
std::vector<holo::Exact> exact_values(const holo::Optics& optics,
                                      const View<const std::uint8_t>& levels,
                                      const std::vector<Index>& pixels) {
  const holo::ViewSamples views{optics.hogels,
                                {0, 3},
                                {levels.shape(), Device::cpu},
                                upload(holo::Tone{optics.mode}.amplitudes(255), Device::cpu)};
  copy(levels, views.levels);
  std::vector<holo::Exact> values;
  for (Index channel = 0; channel < optics.channels(); ++channel) {
    const bool random_phase = optics.mode == holo::Mode::physical;
    const holo::DirectHologram hologram{
        random_phase ? views.rays(channel, 0, 0) : views.rays(channel),
        optics.hogel_matrix(holo::Axis::down, channel),
        optics.hogel_matrix(holo::Axis::across, channel), optics.to_hologram(channel),
        optics.plane_to_hologram()};
    for (const holo::Exact value : direct_pixels(hologram, pixels)) values.push_back(value);
  }
  return values;
}

void bench_mode(const Context& context, const BenchSettings& settings, const Record& record,
                holo::Mode mode, const View<const std::uint8_t>& levels) {
  constexpr double limit = 2e-6;
  holo::Settings chosen;
  chosen.optics.mode = mode;
  chosen.optics.flip_u = false;
  holo::default_lengths(chosen.optics.distance, {0.1 / static_cast<double>(settings.shrink)});
  const holo::Plan plan = holo::plan(
      planning_run(context), holo::light_field_of(memory_source("the views", levels)), chosen);
  const holo::Optics& optics = plan.optics;
  const Device device = context.device();
  const std::vector<Index> pixels = probed_pixels(optics.plane());
  const Communicator& ranks = context.ranks;
  const Range own = plan.share.channels();
  const std::vector<holo::Exact> exact = ranks.rank() == 0
                                             ? exact_values(optics, levels, pixels)
                                             : std::vector<holo::Exact>(3 * pixels.size());

  reset_peak_memory(device);
  const holo::ViewSamples views = plan.load_views(context);
  const Array<Complex> fields({own.size(), optics.hogels.rows(), optics.hogels.columns()}, device);
  holo::Synthesis synthesis(optics, device);
  const Timing time = time_calls(context, settings.repeats, [&] {
    for (Index plane = 0; plane < own.size(); ++plane)
      synthesis.make(plan.rays(views, plane), plan.share.channel(plane),
                     holo::plane_of(fields, plane));
  });
  const std::vector<holo::Exact> found = probed_values(ranks, own, fields, pixels);
  const bool physical = optics.mode == holo::Mode::physical;
  record(context, {physical ? "physical" : "field", time, relative_error(found, exact), limit,
                   peak_memory(device)});
  if (physical)
    return context.log.note("  padded to {}", describe_shape(optics.plane_to_hologram()));

  Texts checks;
  for (std::size_t i = 0; i < found.size(); i += pixels.size()) {
    checks.push_back(fmt::format("{:.3f}{:+.3f}i", found[i].real(), found[i].imag()));
  }
  context.log.note("  a third of the way up and a fifth across: {}", fmt::join(checks, ", "));
}

void bench_light_field(const Context& context, const BenchSettings& settings, const Record& record,
                       const holo::Hogels& hogels) {
  const Array<std::uint8_t> levels = hashed_views(settings, hogels);
  for (const holo::Mode mode : {holo::Mode::openholo, holo::Mode::physical})
    bench_mode(context, settings, record, mode, levels);
}

}  // namespace

void bench_h1(const Context& context, const BenchSettings& settings, const Record& record) {
  bench_light_field(context, settings, record, {10, 10, 216, 384});
}

void bench_h2(const Context& context, const BenchSettings& settings, const Record& record) {
  bench_light_field(context, settings, record, {16, 16, 512, 512});
}

}  // namespace ff::jobs
