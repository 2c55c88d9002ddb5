#include "src/mri/off_resonance.hpp"

namespace ff::mri {
namespace {

template <class T>
Array<T> in_order(const std::vector<std::uint32_t>& order, const std::vector<T>& values,
                  Device device) {
  std::vector<T> sorted(values.size());
  std::ranges::transform(order, sorted.begin(), [&](std::uint32_t i) { return values[i]; });
  return upload(sorted, device);
}

}  // namespace

OffResonantNufft::OffResonantNufft(const Grid& grid, const View<const KPoint>& trajectory,
                                   const FieldFactors& factors, int coil_batch)
    : OffResonantNufft(grid, trajectory, factors, coil_batch, gridding_order(grid, trajectory)) {}

OffResonantNufft::OffResonantNufft(const Grid& grid, const View<const KPoint>& trajectory,
                                   const FieldFactors& factors, int coil_batch,
                                   const std::vector<std::uint32_t>& order)
    : order_(upload(order, trajectory.device())),
      plain_(grid, in_order(order, download(trajectory), trajectory.device()), coil_batch),
      coefficients_(factors.coefficients),
      profiles_(
          {std::ssize(coefficients_), std::ssize(factors.profiles) / std::ssize(coefficients_)},
          trajectory.device()),
      sample_points_(in_order(order, factors.samples, trajectory.device())),
      voxel_points_(upload(factors.voxels, trajectory.device())),
      term_samples_({coil_batch, trajectory.size()}, trajectory.device()),
      term_weights_({trajectory.size()}, trajectory.device()),
      sampled_profiles_({std::min<Index>(std::ssize(coefficients_), coil_batch), trajectory.size()},
                        trajectory.device()) {
  copy(view_of(factors.profiles), profiles_);
  for (const Range term : split_range({0, sampled_profiles_.extent(0)}, 1))
    nufft::weigh_by_profile(sample_points_, profiles_.part(term), {}, order_,
                            sampled_profiles_.part(term));
}

View<const float> OffResonantNufft::weights_of(Index term, const View<const float>& weights) const {
  if (!weights.given() && term < sampled_profiles_.extent(0))
    return sampled_profiles_.part({term, term + 1});
  nufft::weigh_by_profile(sample_points_, profile(term), weights, order_, term_weights_);
  return term_weights_;
}

View<Complex> OffResonantNufft::term_images(const Shape& shape) const {
  if (term_images_.size() < element_count(shape))
    term_images_ = Array<Complex>(shape, plain_.device());
  return term_images_.reshaped(shape);
}

// The profiles are real, so they serve as weights in the gridding.
View<Complex> OffResonantNufft::sum_terms(const nufft::CoilImages<const Complex>& coils,
                                          Index count) const {
  const View<Complex> shaded = term_images(coils.images.shape());
  View<Complex> sums = term_samples_.part({0, count});
  zero_bytes(sums.data(), sums.device(), sums.bytes());
  for (Index term = 0; term < std::ssize(coefficients_); ++term) {
    nufft::modulate({voxel_points_, profile(term), coefficients_[term]}, coils.images, shaded,
                    false);
    plain_.add_forward(shaded, coils.maps, weights_of(term, {}), sums);
  }
  return sums;
}

void OffResonantNufft::spread_terms(const View<const Complex>& sums,
                                    const View<const float>& weights,
                                    const nufft::CoilImages<Complex>& coils) const {
  const View<Complex> part = term_images(coils.images.shape());
  for (Index term = 0; term < std::ssize(coefficients_); ++term) {
    plain_.adjoint(sums, weights_of(term, weights), coils.maps, part);
    nufft::modulate({voxel_points_, profile(term), coefficients_[term], true}, part, coils.images,
                    coils.accumulate || term > 0);
  }
}

void OffResonantNufft::forward(const View<const Complex>& images, const View<const Complex>& maps,
                               const View<Complex>& samples) const {
  for (const Range batch : split_range({0, samples.extent(0)}, term_samples_.extent(0))) {
    nufft::modulate({.points = sample_points_, .order = order_},
                    sum_terms(batch_of(images, maps, batch), batch.size()), samples.part(batch),
                    false);
  }
}

void OffResonantNufft::adjoint(const View<const Complex>& samples, const View<const float>& weights,
                               const View<const Complex>& maps, const View<Complex>& images) const {
  if (samples.extent(0) == 0) zero_bytes(images.data(), images.device(), images.bytes());
  for (const Range batch : split_range({0, samples.extent(0)}, term_samples_.extent(0))) {
    const View<Complex> sums = term_samples_.part({0, batch.size()});
    nufft::modulate({.points = sample_points_, .conjugate = true, .order = order_},
                    samples.part(batch), sums, false);
    spread_terms(sums, weights, batch_of(images, maps, batch));
  }
}

// The samples' carrier and order cancel.
void OffResonantNufft::normal(const View<const Complex>& from, const View<const float>& weights,
                              const View<const Complex>& maps, const View<Complex>& to) const {
  const Index coils = (maps.given() ? maps : from).extent(0);
  if (coils == 0) zero_bytes(to.data(), to.device(), to.bytes());
  for (const Range batch : split_range({0, coils}, term_samples_.extent(0)))
    spread_terms(sum_terms(batch_of(from, maps, batch), batch.size()), weights,
                 batch_of(to, maps, batch));
}

Index OffResonantNufft::bytes(const Grid& grid, Index samples, int coil_batch, Index images) {
  const Index voxels = grid.pixels().count();
  constexpr Index usual_profiles = Index{1} << 18;
  return Nufft::bytes(grid, samples, coil_batch) +
         (samples + voxels) * Index{sizeof(nufft::TermPoint)} +
         (coil_batch * samples + images * voxels) * Index{sizeof(Complex)} +
         samples * Index{sizeof(KPoint) + sizeof(std::uint32_t)} +
         ((1 + coil_batch) * samples + usual_profiles) * Index{sizeof(float)};
}

}  // namespace ff::mri
