#include "src/mri/coils/signal_space.hpp"

#include "kernels/core/matrix.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::mri {
namespace {

using nufft::Patches;
using nufft::Sides;

/// H for some coils, with a row for each coil and point of a patch, and a column for each patch.
Array<Complex> patch_matrix(const View<const Complex>& centre, Range coils,
                            const Patches& patches) {
  Array<Complex> matrix({coils.size() * patches.size.count(), patches.starts.count()},
                        centre.device());
  gather_patches(patches, centre.part(coils), matrix);
  return matrix;
}

/// The sum over the centres of H H^H. Each rank computes some rows.
Array<Complex> patch_covariance(const Centres& centres, Range coils, const Patches& patches,
                                const Communicator& ranks) {
  const Device device = centres.at(0).device();
  const Index order = coils.size() * patches.size.count();
  const Range rows = share_of({0, order}, ranks.size(), ranks.rank());
  const Array<Complex> term({rows.size(), order}, device);
  Array<Complex> sum = zeros<Complex>({order, order}, device);
  for (const Array<Complex>& centre : centres) {
    const Array<Complex> matrix = patch_matrix(centre, coils, patches);
    multiply({matrix.part(rows)}, adjoint_of(matrix), term);
    axpby(1, as_floats(term), 1, as_floats(sum.part(rows)));
  }
  ranks.allreduce(sum);
  return sum;
}

/// How many of the rising eigenvalues of H H^H, for H with that many columns, are noise: the most
/// whose range is no wider than random matrices have it (Veraart et al., NeuroImage 142, 2016).
Index noise_values(const std::vector<float>& values, Index columns) {
  const Index rows = std::ssize(values);
  const Index zeros = std::max<Index>(rows - columns, 0);
  double sum = std::accumulate(values.begin() + zeros, values.end(), 0.0);
  for (Index end = rows; end > zeros; sum -= values[--end]) {
    const auto count = static_cast<double>(end - zeros);
    const auto longer = static_cast<double>(std::max(rows, columns) - (rows - end));
    if (values[end - 1] - values[zeros] <= 4 * std::sqrt(count / longer) * sum / count) return end;
  }
  return zeros;
}

/// Adds the terms of the coils beyond the leading ones. With U the signal's singular vectors, and
/// s^2 their `values`, the other coils' rows of U are H_other H^H U / s^2.
void extend_terms(const Centres& centres, const Patches& patches, const View<const Complex>& signal,
                  std::span<const float> values, const Communicator& ranks,
                  const View<Complex>& terms) {
  const Device device = terms.device();
  const Index leading = terms.extent(2);
  const Index rank = signal.extent(0);
  const Array<Complex> fit({rank, patches.starts.count()}, device);
  const Range own = share_of({leading, terms.extent(1)}, ranks.size(), ranks.rank());
  const std::vector<Range> blocks = split_range(own, leading);
  std::vector<Array<Complex>> extended;  // U^H for each block
  extended.reserve(blocks.size());
  for (const Range block : blocks)
    extended.push_back(zeros<Complex>({rank, block.size() * patches.size.count()}, device));
  for (const Array<Complex>& centre : centres) {
    multiply({signal}, {patch_matrix(centre, {0, leading}, patches)}, fit);
    for (Index row = 0; row < rank; ++row) {
      const View<float> floats = as_floats(fit.part({row, row + 1}));
      axpby(1 / values[row], floats, 0, floats);
    }
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      const Array<Complex> term(extended[i].shape(), device);
      multiply({fit}, adjoint_of(patch_matrix(centre, blocks[i], patches)), term);
      axpby(1, as_floats(term), 1, as_floats(extended[i]));
    }
  }
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const Array<Complex> projector({extended[i].extent(1), signal.extent(1)}, device);
    multiply(adjoint_of(extended[i]), {signal}, projector);
    sum_lags(patches, projector, blocks[i].begin, terms);
  }
  ranks.allreduce(terms);
}

}  // namespace

// An axis that the region covers wholly is periodic, so patches may start anywhere along it.
Patches patches_for(const Shape& image, const Shape& region, const EspiritSettings& settings) {
  Patches patches{};
  std::size_t number = 0;
  for (const auto axis : {&Sides::slow, &Sides::middle, &Sides::fast}) {
    const Index side = region[number];
    const bool periodic = side == image[number++];
    const bool shrunk = !periodic && side < settings.region;
    const auto size =
        static_cast<int>(std::min(shrunk ? ceil_div(side, 2) : side, settings.kernel));
    patches.region.*axis = static_cast<int>(side);
    patches.size.*axis = size;
    patches.starts.*axis = static_cast<int>(periodic ? side : side - size + 1);
  }
  return patches;
}

Array<Complex> principal_components(const Centres& centres) {
  const Shape& shape = centres.at(0).shape();
  const Index coils = shape[0];
  const Sides points{1, 1, static_cast<int>(shape[1] * shape[2] * shape[3])};
  Array<Complex> vectors =
      patch_covariance(centres, {0, coils}, {points, {1, 1, 1}, points}, Communicator::self());
  diagonalize(vectors);
  const std::vector<Complex> rising = download(vectors);
  std::vector<Complex> rows;
  rows.reserve(rising.size());
  for (auto end = rising.end(); end != rising.begin(); end -= coils) {
    const Complex large = *std::find_if(end - coils, end, [&](Complex value) {
      return std::norm(value) * static_cast<float>(coils) >= 0.5F;
    });
    std::transform(end - coils, end, std::back_inserter(rows),
                   [&](Complex value) { return value * conj(large) / std::abs(large); });
  }
  copy(view_of(rows), vectors);
  return vectors;
}

Array<Complex> fourier_terms(const Centres& centres, const Patches& patches, double threshold,
                             const Communicator& ranks) {
  const Index coils = centres.at(0).extent(0);
  const Index leading = leading_coils(coils);
  const Array<Complex> vectors = patch_covariance(centres, {0, leading}, patches, ranks);
  const Index order = vectors.extent(0);
  const std::vector<float> values = diagonalize(vectors);
  const double least = std::max(threshold * values.back(), 0.0);
  // Noise in the subspace would raise all eigenvalues towards 1. An object that fills the field has
  // at least a vector for each point of a patch.
  const Index noise = std::min(noise_values(values, patches.starts.count() * std::ssize(centres)),
                               order - patches.size.count());
  const Index first =
      std::max(std::upper_bound(values.begin(), values.end(), least) - values.begin(), noise);
  const View<Complex> signal = vectors.part({first, order});
  Array<Complex> terms = zeros<Complex>({patches.lags().count(), coils, leading}, vectors.device());
  if (coils > leading)
    extend_terms(centres, patches, signal, std::span(values).subspan(first), ranks, terms);
  const Array<Complex> projector({order, order}, vectors.device());
  multiply(adjoint_of(signal), {signal}, projector);
  sum_lags(patches, projector, 0, terms);
  return terms;
}

Index fourier_terms_bytes(const Patches& patches, Index coils) {
  const Index order = leading_coils(coils) * patches.size.count();
  const Index columns = patches.starts.count();
  // The signal is taken to fill half of the space at most.
  const Index extending =
      coils > leading_coils(coils)
          ? columns +
                std::min(order / 2, columns) * (columns + coils * patches.size.count()) / order +
                order
          : 0;
  return order * (order + std::max({columns + order, 4 * order, extending})) *
         Index{sizeof(Complex)};
}

}  // namespace ff::mri
