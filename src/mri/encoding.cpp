#include "src/mri/encoding.hpp"

#include "kernels/core/elementwise.hpp"
#include "src/mri/off_resonance.hpp"
#include "src/mri/toeplitz.hpp"

namespace ff::mri {

std::vector<Index> numbers_where(Index count, const std::function<bool(Index)>& holds) {
  std::vector<char> marks(count);
  for_each(Cpu{}, count, [&](Index i) { marks[i] = holds(i) ? 1 : 0; });
  std::vector<Index> numbers;
  numbers.reserve(std::ranges::count(marks, 1));
  for (Index i = 0; i < count; ++i) {
    if (marks[i] != 0) numbers.push_back(i);
  }
  return numbers;
}

Grid Encoding::grid(Index samples) const {
  if (nufft.has_kernel()) return nufft.grid(image, samples);
  if (lattice) return Grid::lattice(image);
  const Grid plain = nufft.grid(image, samples);
  // The field's terms get the rest of the tolerance. One more of them cuts their error about
  // tenfold.
  const double share = 0.9 * nufft.error_limit(plain);
  return off_resonant && plain.error() > share ? Grid::for_tolerance(image, samples, share) : plain;
}

Grid Encoding::normal_grid(Index samples) const {
  return grid(samples).is_lattice() ? Grid::lattice(image) : nufft.normal_grid(image, samples);
}

std::unique_ptr<Transform> Encoding::transform(const Log& log, const View<const KPoint>& trajectory,
                                               const std::vector<double>& times,
                                               const FieldOnGrid& field, int coil_batch) const {
  const Grid cells = grid(trajectory.size());
  if (!off_resonant) return std::make_unique<Nufft>(cells, trajectory, coil_batch);
  const double limit = nufft.error_limit(cells);
  const double left =
      nufft.has_kernel() ? std::clamp(limit, 1e-6, 0.1) : (limit - cells.error()) / (1 + limit);
  const FieldFactors factors(times, field(image), left, segments);
  log.note("off-resonance: {} term(s), within {:.1e}; {}", factors.coefficients.size(),
           factors.error, describe(cells));
  return std::make_unique<OffResonantNufft>(cells, trajectory, factors, coil_batch);
}

std::unique_ptr<NormalTransform> Encoding::normal(const Transform& transform,
                                                  const View<const KPoint>& trajectory,
                                                  const View<const float>& weights,
                                                  int coil_batch) const {
  if (off_resonant)
    return std::make_unique<OffResonantNormal>(dynamic_cast<const OffResonantNufft&>(transform),
                                               weights);
  return std::make_unique<Toeplitz>(normal_grid(trajectory.size()), trajectory, weights,
                                    coil_batch);
}

Index Encoding::transform_bytes(Index samples, int coil_batch, Index images) const {
  return off_resonant ? OffResonantNufft::bytes(grid(samples), samples, coil_batch, images)
                      : Nufft::bytes(grid(samples), samples, coil_batch);
}

Index Encoding::normal_bytes(Index samples, int coil_batch) const {
  return off_resonant ? 0 : Toeplitz::bytes(normal_grid(samples), samples, coil_batch);
}

}  // namespace ff::mri
