#include "src/mri/calibrate/excerpt.hpp"

#include "kernels/core/matrix.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::mri {
namespace {

/// Appends a read for each row of an array [coil, ...] that these samples touch.
void add_reads(const Source& array, Range samples, Reads& reads) {
  const Shape& shape = array->shape();
  std::size_t fastest = shape.size() - 1;
  while (fastest > 1 && shape[fastest] == 1) --fastest;
  while (!samples.empty()) {
    Box box = whole_box(shape);
    Index number = samples.begin;
    for (std::size_t axis = fastest; axis > 0; number /= shape[axis--])
      box[axis] = Range{0, 1}.shifted(number % shape[axis]);
    box[fastest].end = std::min(shape[fastest], box[fastest].begin + samples.size());
    samples.begin += box[fastest].size();
    reads.push_back({array, box});
  }
}

Reads reads_of(const Scan& scan, std::span<const Stretch> stretches) {
  Reads reads;
  for (const auto& [series, samples] : stretches) {
    Index start = 0;
    for (const Source& part : scan.series[series].parts) {
      const Index count = element_count(part->shape()) / scan.coils;
      add_reads(part,
                {std::max<Index>(samples.begin - start, 0), std::min(samples.end - start, count)},
                reads);
      start += count;
    }
  }
  return reads;
}

Index samples_in(std::span<const Stretch> stretches) {
  Index count = 0;
  for (const Stretch& stretch : stretches) count += stretch.samples.size();
  return count;
}

Array<Complex> read_channels(const Scan& scan, std::span<const Stretch> stretches,
                             const Communicator& ranks) {
  const Index count = samples_in(stretches);
  const Range own = share_of({0, std::ssize(stretches)}, ranks.size(), ranks.rank());
  const Reads reads = reads_of(scan, stretches.subspan(own.begin, own.size()));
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
