#include "src/mri/calibrate/excerpt.hpp"

#include "kernels/core/matrix.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/mri/scan/sample_runs.hpp"

namespace ff::mri {
namespace {

Index samples_in(std::span<const Stretch> stretches) {
  Index count = 0;
  for (const Stretch& stretch : stretches) count += stretch.samples.size();
  return count;
}

Array<Complex> read_channels(const Scan& scan, std::span<const Stretch> stretches,
                             const Communicator& ranks) {
  const Index count = samples_in(stretches);
  const Range own = share_of({0, std::ssize(stretches)}, ranks.size(), ranks.rank());
  std::vector<SampleRun> runs;
  for (const auto& [series, samples] : stretches.subspan(own.begin, own.size()))
    add_runs(scan.series[series], samples, runs);
  const Reads reads = reads_of(runs);
  const ReadPlan plan(reads, ranks);
  Array<Complex> channels = zeros<Complex>({scan.coils, count}, Device::cpu);
  Complex* next = channels.data() + samples_in(stretches.first(own.begin));
  for (const auto& [source, box] : reads) {
    const std::vector<Complex> values = read_values<Complex>(*source, box);
    const Index length = std::ssize(values) / scan.coils;
    for (Index coil = 0; coil < scan.coils; ++coil)
      std::copy_n(&values[coil * length], length, next + coil * count);
    next += length;
  }
  ranks.allreduce(channels);
  return channels;
}

}  // namespace

std::optional<Array<Complex>> read_excerpt(const Scan& scan, const std::vector<Stretch>& stretches,
                                           CoilMixing whitening, Index most,
                                           const Communicator& ranks) {
  const Array<Complex> channels = read_channels(scan, stretches, ranks);
  const View<float> parts = as_floats(channels);
  const double power = dot(parts, parts) / static_cast<double>(channels.size());
  if (!std::isfinite(power) || power == 0) return std::nullopt;
  axpby(static_cast<float>(1 / unit_near(std::sqrt(power))), parts, 0, parts);
  if (most < scan.coils) {
    const Array<Complex> product({scan.coils, scan.coils}, Device::cpu);
    multiply({channels}, adjoint_of(channels), product);
    CoilMatrix covariance(scan.coils, scan.coils);
    std::copy_n(product.data(), product.size(), covariance.values.begin());
    whitening.compress(covariance, most);
  }
  Array<Complex> coils({whitening.coils(), channels.extent(1)}, Device::cpu);
  multiply({whitening.matrix().on(Device::cpu, {0, whitening.coils()})}, {channels}, coils);
  return coils;
}

}  // namespace ff::mri
