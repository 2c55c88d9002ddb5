// H1 and H2: from 8-bit RGB views to the fields of three wavelengths, transfer functions included.
#include <fmt/ranges.h>

#include "jobs/bench/bench.hpp"
#include "jobs/bench/holo/direct_sum.hpp"
#include "kernels/core/background_copy.hpp"
#include "src/holo/share.hpp"
#include "src/holo/synthesis.hpp"
#include "src/holo/view_samples.hpp"

namespace ff::jobs {
namespace {

/// The peers' hash of each byte's index. Their rows run upward, as Openholo's do.
void fill_views(const holo::Hogels& hogels, const View<std::uint8_t>& levels) {
  const Index row_bytes = Index{hogels.width} * 3;
  for (Index row = 0; row < Index{hogels.views()} * hogels.height; ++row) {
    const Index upward = row + hogels.height - 1 - 2 * (row % hogels.height);
    for (Index i = 0; i < row_bytes; ++i) {
      std::uint32_t hash = 2654435761U * static_cast<std::uint32_t>(upward * row_bytes + i);
      hash ^= hash >> 15U;
      levels.data()[row * row_bytes + i] = static_cast<std::uint8_t>(2246822519U * hash >> 24U);
    }
  }
}

/// The first is where the peers' check values lie.
std::vector<Index> probed_pixels(const holo::Hogels& hogels) {
  constexpr Index count = 16;
  std::vector<Index> pixels{(hogels.rows() - 1 - hogels.rows() / 3) * hogels.columns() +
                            hogels.columns() / 5};
  for (Index i = 1; i < count; ++i)
    pixels.push_back(random_words(0, 0, i).a % element_count(hogels.plane()));
  return pixels;
}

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

holo::ViewSamples samples_on(Device device, const holo::Optics& optics,
                             const View<const std::uint8_t>& levels) {
  holo::ViewSamples views{optics.hogels,
                          {0, 3},
                          {levels.shape(), device},
                          upload(holo::Tone{optics.mode}.amplitudes(255), device)};
  copy(levels, views.levels);
  return views;
}

holo::Rays bench_rays(const holo::Optics& optics, const holo::ViewSamples& views, Index channel) {
  return optics.mode == holo::Mode::physical ? views.rays(channel, 0, 0) : views.rays(channel);
}

std::vector<holo::Exact> exact_values(const holo::Optics& optics,
                                      const View<const std::uint8_t>& levels,
                                      const std::vector<Index>& pixels) {
  const holo::ViewSamples views = samples_on(Device::cpu, optics, levels);
  std::vector<holo::Exact> values;
  for (Index channel = 0; channel < optics.channels(); ++channel) {
    const holo::DirectHologram hologram{bench_rays(optics, views, channel),
                                        optics.hogel_matrix(holo::Axis::down, channel),
                                        optics.hogel_matrix(holo::Axis::across, channel),
                                        optics.to_hologram(channel), optics.plane_to_hologram()};
    for (const holo::Exact value : direct_pixels(hologram, pixels)) values.push_back(value);
  }
  return values;
}

void bench_mode(const Context& context, const BenchSettings& settings, const Record& record,
                const holo::Optics& optics, const View<const std::uint8_t>& levels) {
  constexpr double limit = 2e-6;
  const Device device = context.device();
  const std::vector<Index> pixels = probed_pixels(optics.hogels);
  const Communicator& ranks = context.world;
  const Range own = share_of({0, 3}, ranks.size(), ranks.rank());
  const std::vector<holo::Exact> exact = ranks.rank() == 0
                                             ? exact_values(optics, levels, pixels)
                                             : std::vector<holo::Exact>(3 * pixels.size());

  reset_peak_memory(device);
  const holo::ViewSamples views = samples_on(device, optics, levels);
  const Array<Complex> fields({own.size(), optics.hogels.rows(), optics.hogels.columns()}, device);
  holo::Synthesis synthesis(optics, device);
  const auto make = [&](Index plane) {
    synthesis.make(bench_rays(optics, views, own.begin + plane), own.begin + plane,
                   holo::plane_of(fields, plane));
  };
  const Timing time = time_calls(context, settings.repeats, [&] {
    for (Index plane = 0; plane < own.size(); ++plane) make(plane);
  });
  const std::vector<holo::Exact> found = probed_values(ranks, own, fields, pixels);
  const bool physical = optics.mode == holo::Mode::physical;
  record({physical ? "physical" : "field", time, relative_error(found, exact), limit,
          peak_memory(device)});
  if (physical)
    return context.console.note("  padded to {}", io::describe(optics.plane_to_hologram()));

  const HostBuffer buffer(fields.bytes(), device);
  const View<Complex> on_host = buffer.as<Complex>(fields.shape());
  const Timing round_trip = time_calls(context, settings.repeats, [&] {
    copy(levels, views.levels);
    for (Index plane = 0; plane < own.size(); ++plane) {
      make(plane);
      start_download(holo::plane_of(fields, plane), holo::plane_of(on_host, plane));
    }
    finish_downloads(device);
  });
  record({"host", round_trip, relative_error(probed_values(ranks, own, on_host, pixels), exact),
          limit, peak_memory(device)});
  Texts checks;
  for (std::size_t i = 0; i < found.size(); i += pixels.size()) {
    checks.push_back(fmt::format("{:.3f}{:+.3f}i", found[i].real(), found[i].imag()));
  }
  context.console.note("  a third of the way up and a fifth across: {}", fmt::join(checks, ", "));
}

void bench_light_field(const Context& context, const BenchSettings& settings, const Record& record,
                       holo::Hogels hogels) {
  if (!settings.grid.empty()) {
    hogels.down = static_cast<int>(settings.grid[0]);
    hogels.across = static_cast<int>(settings.grid[1]);
  }
  hogels.height = static_cast<int>(settings.side(hogels.height));
  hogels.width = static_cast<int>(settings.side(hogels.width));
  const Shape shape{hogels.views(), hogels.height, hogels.width, 3};
  const HostBuffer buffer(element_count(shape), context.device());
  fill_views(hogels, buffer.as<std::uint8_t>(shape));
  for (const holo::Mode mode : {holo::Mode::openholo, holo::Mode::physical}) {
    const holo::Optics optics{mode,
                              hogels,
                              8e-6,
                              8e-6,
                              {638e-9, 520e-9, 450e-9},
                              0.1 / static_cast<double>(settings.shrink)};
    bench_mode(context, settings, record, optics, buffer.as<std::uint8_t>(shape));
  }
}

}  // namespace

void bench_h1(const Context& context, const BenchSettings& settings, const Record& record) {
  bench_light_field(context, settings, record, {10, 10, 216, 384});
}

void bench_h2(const Context& context, const BenchSettings& settings, const Record& record) {
  bench_light_field(context, settings, record, {16, 16, 512, 512});
}

}  // namespace ff::jobs
