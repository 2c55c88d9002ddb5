#include "jobs/bench/mri/probes.hpp"

#include <numbers>

#include "jobs/bench/relative_error.hpp"
#include "kernels/core/elementwise.hpp"
#include "kernels/core/random.hpp"

namespace ff::jobs {

Complex white_at(std::uint64_t stream, Index number) {
  std::uint64_t z = ((stream << 32U) + number + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ z >> 30U) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27U) * 0x94D049BB133111EB;
  const double fraction = static_cast<double>((z ^ z >> 31U) >> 11U) * 0x1p-53;
  return std::polar(1.0F, static_cast<float>(2 * std::numbers::pi * fraction));
}

Array<Complex> white(const Shape& shape, std::uint64_t stream, Device device, Index first) {
  std::vector<Complex> values(element_count(shape));
  for_each(Cpu{}, std::ssize(values), [&](Index i) { values[i] = white_at(stream, first + i); });
  Array<Complex> array(shape, device);
  copy(view_of(values), array);
  return array;
}

std::vector<Index> probes_among(Index count) {
  std::vector<Index> probes(512);
  for (Index i = 0; i < std::ssize(probes); ++i) probes[i] = random_words(0, 0, i).a % count;
  return probes;
}

nufft::ExactValues probed(const View<const Complex>& result, Index length) {
  const std::vector<Complex> values = download(result);
  nufft::ExactValues found;
  for (Index first = 0; first < result.size(); first += length) {
    for (const Index probe : probes_among(length)) found.emplace_back(values[first + probe]);
  }
  return found;
}

double adjoint_error(const Communicator& ranks, const View<const Complex>& image,
                     const View<const nufft::KPoint>& trajectory, const View<const Complex>& maps,
                     const View<const Complex>& samples) {
  nufft::ExactValues exact = direct_adjoint(trajectory, maps, samples, probes_among(image.size()));
  auto* const parts = reinterpret_cast<double*>(exact.data());
  std::ranges::copy(ranks.allreduce_each({parts, parts + 2 * exact.size()}), parts);
  return relative_error(probed(image, image.size()), exact);
}

double worst_error(const Communicator& ranks, double own) {
  return ranks.max(std::isnan(own) ? INFINITY : own);
}

}  // namespace ff::jobs
