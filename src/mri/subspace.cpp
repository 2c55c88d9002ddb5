#include "src/mri/subspace.hpp"

#include "kernels/mri/coils/calibration.hpp"
#include "kernels/mri/coils/coil_maps.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/mri/toeplitz.hpp"

namespace ff::mri {
namespace {

/// Each coil of a batch has a whole grid for each term. Larger batches only spare reading the
/// filters, which are then 5 % of a step's traffic with five terms.
constexpr int most_mixed_coils = 4;

template <class T>
View<T> term_of(const View<T>& images, Index term) {
  return images.part({term, term + 1}).reshaped({images.shape().begin() + 1, images.shape().end()});
}

Array<Complex> rows_and_conjugates(const Basis& basis, Device device) {
  std::vector<Complex> values = basis.values;
  for (const Complex value : basis.values) values.push_back(conj(value));
  Array<Complex> rows({2 * basis.terms, basis.times}, device);
  copy(view_of(values), rows);
  return rows;
}

}  // namespace

SubspaceTransform::SubspaceTransform(std::unique_ptr<Transform> plain, const Basis& basis,
                                     const std::vector<Index>& times, Index values, int coil_batch)
    : plain_(std::move(plain)),
      terms_(basis.terms),
      rows_(rows_and_conjugates(basis, plain_->device())),
      times_(upload(times, plain_->device())),
      factors_({plain_->samples()}, plain_->device()),
      batch_({coil_batch, plain_->samples()}, plain_->device()),
      summand_({values}, plain_->device()) {}

Index SubspaceTransform::bytes(const Basis& basis, Index samples, Index values, int coil_batch) {
  return (2 * std::ssize(basis.values) + (coil_batch + 1) * samples + values) *
             Index{sizeof(Complex)} +
         samples * Index{sizeof(Index)};
}

void SubspaceTransform::weigh(Index term, bool conjugate, const View<Complex>& samples) const {
  nufft::take_samples(term_of<Complex>(rows_, conjugate ? terms_ + term : term), times_, factors_);
  nufft::scale_samples(factors_, samples);
}

void SubspaceTransform::forward(const View<const Complex>& images, const View<const Complex>& maps,
                                const View<Complex>& samples) const {
  for (const Range coils : split_range({0, samples.extent(0)}, batch_.extent(0))) {
    const View<Complex> seen = batch_.part({0, coils.size()});
    for (Index term = 0; term < terms_; ++term) {
      plain_->forward(term_of(images, term), maps.part(coils), seen);
      weigh(term, false, seen);
      axpby(1, as_floats(seen), term == 0 ? 0 : 1, as_floats(samples.part(coils)));
    }
  }
}

void SubspaceTransform::adjoint(const View<const Complex>& samples,
                                const View<const float>& weights, const View<const Complex>& maps,
                                const View<Complex>& images) const {
  const View<Complex> summand = summand_.reshaped(term_of(images, 0).shape());
  fill(as_floats(images), 0);
  for (const Range coils : split_range({0, samples.extent(0)}, batch_.extent(0))) {
    const View<Complex> weighted = batch_.part({0, coils.size()});
    for (Index term = 0; term < terms_; ++term) {
      copy(samples.part(coils), weighted);
      weigh(term, true, weighted);
      plain_->adjoint(weighted, weights, maps.part(coils), summand);
      axpby(1, as_floats(summand), 1, as_floats(term_of(images, term)));
    }
  }
}

SubspaceToeplitz::SubspaceToeplitz(const Grid& grid, const View<const KPoint>& trajectory,
                                   const View<const float>& weights, const Basis& basis,
                                   const std::vector<Index>& times, int coil_batch,
                                   const Communicator& ranks)
    : coil_batch_(std::min(coil_batch, most_mixed_coils)),
      pairs_{basis.terms, basis.is_real()},
      cells_(convolution_cells(grid)),
      filters_(zeros<float>({pairs_.filters(), cells_.count()}, trajectory.device())),
      transform_(trajectory.device(), grid.pixels(), cells_) {
  const Device device = trajectory.device();
  const auto make = [&](Index filter, const auto& weight_at) {
    if (filter % ranks.size() != ranks.rank()) return;
    std::vector<float> own(times.size());
    std::ranges::transform(times, own.begin(), weight_at);
    const Array<float> products = upload(own, device);
    apply_mask(weights, products);
    copy(toeplitz_filter(grid, trajectory, products, FilterOrder::of_cells),
         filters_.part({filter, filter + 1}));
  };
  for (Index k = 0; k < basis.terms; ++k) {
    for (Index l = 0; l <= k; ++l) {
      const auto product = [&](Index time) { return conj(basis.at(k, time)) * basis.at(l, time); };
      make(nufft::TermPairs::real_part(k, l), [&](Index time) { return product(time).real(); });
      if (l < k && !pairs_.is_real)
        make(pairs_.imaginary_part(k, l), [&](Index time) { return product(time).imag(); });
    }
  }
  ranks.allreduce(filters_);
  grids_ = Array<Complex>(
      {basis.terms, cells_.count(), nufft::padded_coil_batch(device, coil_batch_)}, device);
}

void SubspaceToeplitz::apply(const View<const Complex>& from, const View<const Complex>& maps,
                             const View<Complex>& to) const {
  if (maps.extent(0) == 0) fill(as_floats(to), 0);
  for (const Range batch : split_range({0, maps.extent(0)}, coil_batch_)) {
    const View<Complex> grids =
        grids_.reshaped({pairs_.terms, cells_.count(),
                         nufft::padded_coil_batch(to.device(), static_cast<int>(batch.size()))});
    for (Index term = 0; term < pairs_.terms; ++term)
      transform_.forward(batch_of(term_of(from, term), maps, batch), term_of(grids, term));
    nufft::mix_terms(pairs_, filters_, grids);
    for (Index term = 0; term < pairs_.terms; ++term)
      transform_.inverse(term_of(grids, term), batch_of(term_of(to, term), maps, batch));
  }
}

Index SubspaceToeplitz::bytes(const Grid& grid, const Basis& basis, Index samples, int coil_batch) {
  coil_batch = std::min(coil_batch, most_mixed_coils);
  const nufft::Sides cells = convolution_cells(grid);
  const Index filters = nufft::TermPairs{basis.terms, basis.is_real()}.filters();
  return filters * cells.count() * Index{sizeof(float)} +
         std::max(Toeplitz::bytes(grid, samples, 1) + samples * Index{sizeof(float)},
                  basis.terms * cells.count() * coil_batch * Index{sizeof(Complex)} +
                      nufft::GridTransform::buffer_bytes(cells, coil_batch));
}

ForwardAndBack::ForwardAndBack(const Transform& transform, const View<const float>& weights,
                               Index values, int coil_batch)
    : transform_(transform),
      weights_(weights),
      batch_({coil_batch, transform.samples()}, transform.device()),
      summand_({values}, transform.device()) {}

void ForwardAndBack::apply(const View<const Complex>& from, const View<const Complex>& maps,
                           const View<Complex>& to) const {
  fill(as_floats(to), 0);
  for (const Range coils : split_range({0, maps.extent(0)}, batch_.extent(0))) {
    const View<Complex> seen = batch_.part({0, coils.size()});
    transform_.forward(from, maps.part(coils), seen);
    transform_.adjoint(seen, weights_, maps.part(coils), summand_.reshaped(to.shape()));
    axpby(1, as_floats(summand_), 1, as_floats(to));
  }
}

}  // namespace ff::mri
