#include "src/mri/coils/calibration.hpp"

#include "kernels/mri/coils/calibration.hpp"
#include "src/mri/density.hpp"
#include "src/mri/toeplitz.hpp"
#include "src/solve/cg.hpp"

namespace ff::mri {
namespace {

constexpr Index ample_samples_per_pixel = 2;  // radial spokes then meet Nyquist within the region
constexpr double calibration_tolerance = 1e-4;

Trajectory cartesian(const Shape& region, const Shape& image) {
  const auto at = [&](std::size_t axis, Index index) {
    const Index n = index % region[axis] - region[axis] / 2;
    return static_cast<double>(n) / static_cast<double>(image[axis]);
  };
  Trajectory lattice;
  for (Index i = 0; i < element_count(region); ++i) {
    lattice.push_back({at(2, i), at(1, i / region[2]), at(0, i / region[2] / region[1])});
  }
  return lattice;
}

}  // namespace

Calibration::Calibration(const Shape& image, Index region, Range own, Index coils)
    : image_(image), own_(own), coils_(coils), samples_(own.size()) {
  for (const Index side : image) {
    region_.push_back(std::min(side, region));
    coarse_.push_back(std::min(side, 2 * region));
  }
}

std::optional<KPoint> Calibration::coarse_frequency(const KPoint& k) const {
  const auto zoom = [&](int axis) {
    return static_cast<double>(image_[axis]) / static_cast<double>(coarse_[axis]);
  };
  const KPoint zoomed{k.x * zoom(2), k.y * zoom(1), image_[0] == 1 ? 0 : k.z * zoom(0)};
  if (std::max({std::abs(zoomed.x), std::abs(zoomed.y), std::abs(zoomed.z)}) > 0.5 + 1e-6)
    return std::nullopt;
  return zoomed;
}

void Calibration::add(const Trajectory& trajectory, const View<const Complex>& samples) {
  std::vector<Index> chosen;
  for (Index i = 0; i < std::ssize(trajectory); ++i) {
    if (const std::optional<KPoint> k = coarse_frequency(trajectory[i])) {
      chosen.push_back(i);
      trajectory_.push_back(*k);
    }
  }
  const Array<Index> numbers = upload(chosen, samples.device());
  const Array<Complex> taken({numbers.size()}, samples.device());
  for (Index coil = 0; coil < own_.size(); ++coil) {
    nufft::take_samples(samples.part({coil, coil + 1}), numbers, taken);
    std::vector<Complex>& kept = samples_[coil];
    kept.resize(kept.size() + chosen.size());
    copy(taken, view_of(kept).part({std::ssize(kept) - taken.size(), std::ssize(kept)}));
  }
}

std::vector<Range> Calibration::pools(Range series,
                                      const std::function<Trajectory(Index)>& trajectory_of) const {
  if (series.size() == 1) return {series};
  const Index ample = ample_samples_per_pixel * element_count(coarse_);
  std::vector<Range> all;
  std::vector<Index> counts;
  Trajectory previous;
  for (Index number = series.begin; number < series.end; ++number) {
    Trajectory positions = trajectory_of(number);
    if (all.empty() || counts.back() >= ample || positions == previous) {
      all.push_back({number, number});
      counts.push_back(0);
    }
    ++all.back().end;
    counts.back() += std::count_if(positions.begin(), positions.end(), [&](const KPoint& k) {
      return coarse_frequency(k).has_value();
    });
    previous = std::move(positions);
  }
  // What is left over at the end may be too sparse to be trusted.
  if (counts.back() < std::min(counts.front(), ample) / 2) all.pop_back();
  const std::size_t kept = std::min<std::size_t>(all.size(), 8);
  std::vector<Range> spread(kept);
  for (std::size_t i = 0; i < kept; ++i) spread[i] = all[(2 * i + 1) * all.size() / (2 * kept)];
  return spread;
}

Array<Complex> Calibration::k_space(Device device, const Communicator& ranks) const {
  const Index count = std::ssize(trajectory_);
  const int coil_batch = choose_coil_batch(device, own_.size());
  const Array<KPoint> trajectory = upload(trajectory_, device);
  const Array<Complex> samples({own_.size(), count}, device);
  for (Index coil = 0; coil < own_.size(); ++coil) {
    copy(view_of(samples_[coil]), samples.part({coil, coil + 1}));
  }

  // Density weights bring the eigenvalues near 1 for any trajectory, so one lambda and few steps
  // serve.
  constexpr double lambda = 0.03;
  constexpr int steps = 30;
  const Array<float> weights = pipe_menon_weights(coarse_, trajectory);
  const Grid grid = Grid::for_tolerance(coarse_, count, calibration_tolerance);
  const Shape unknowns{own_.size(), coarse_[0], coarse_[1], coarse_[2]};
  const Array<Complex> right_side(unknowns, device);
  const Array<Complex> images(unknowns, device);
  Nufft(grid, trajectory, coil_batch).adjoint(samples, weights, {}, right_side);
  {
    const Toeplitz toeplitz(grid, trajectory, weights, coil_batch);
    CoilNormal normal(toeplitz, {}, unknowns, device, ranks);
    Cg method({normal, as_floats(right_side), 0}, lambda, as_floats(images));
    iterate(method, device, steps);
  }

  Array<Complex> centre = zeros<Complex>({coils_, region_[0], region_[1], region_[2]}, device);
  Nufft(grid, upload(cartesian(region_, coarse_), device), coil_batch)
      .forward(images, {}, centre.part(own_).reshaped({own_.size(), element_count(region_)}));
  ranks.allreduce(centre);
  return centre;
}

Index Calibration::bytes(Index samples) const {
  const Index pixels = element_count(coarse_);
  const Index count = samples + ample_samples_per_pixel * pixels;
  const Grid grid(coarse_, 2, nufft::widest_kernel);
  const int coil_batch = std::max(choose_coil_batch(Device::cpu, own_.size()),
                                  choose_coil_batch(Device::cuda, own_.size()));
  return Nufft::bytes(grid, count, coil_batch) + count * Index{sizeof(KPoint) + sizeof(float)} +
         own_.size() * (count + (2 + Cg::arrays) * pixels) * Index{sizeof(Complex)};
}

}  // namespace ff::mri
