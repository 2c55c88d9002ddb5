#include "jobs/bench/mri/direct_sum.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::nufft {
namespace {

template <class Body>
ExactValues sum_parts(const View<const KPoint>& trajectory, const View<const Complex>& maps,
                      const View<const Complex>& input, const std::vector<Index>& probes,
                      Index results) {
  const Device device = maps.device();
  const Index count = std::ssize(probes);
  const Array<Index> numbers = upload(probes, device);
  const Array<loops::Exact> sums({results, Body::parts, count}, device);
  for_each(device, sums.size(),
           Body{{trajectory.data(), trajectory.size(), cx(maps), maps.extent(0), maps.extent(1),
                 maps.extent(2), maps.extent(3), cx(input), numbers.data(), count, sums.data()}});
  const std::vector<loops::Exact> parts = download(sums);
  const Index voxels = maps.size() / maps.extent(0);
  ExactValues values(results * count);
  for (Index i = 0; i < sums.size(); ++i) {
    values[i / count / Body::parts * count + i % count] +=
        std::complex(parts[i].re, parts[i].im) / std::sqrt(static_cast<double>(voxels));
  }
  return values;
}

}  // namespace

ExactValues direct_forward(const View<const KPoint>& trajectory, const View<const Complex>& maps,
                           const View<const Complex>& image, const std::vector<Index>& probes) {
  return sum_parts<loops::DirectForward>(trajectory, maps, image, probes, maps.extent(0));
}

ExactValues direct_adjoint(const View<const KPoint>& trajectory, const View<const Complex>& maps,
                           const View<const Complex>& samples, const std::vector<Index>& probes) {
  return sum_parts<loops::DirectAdjoint>(trajectory, maps, samples, probes, 1);
}

}  // namespace ff::nufft
