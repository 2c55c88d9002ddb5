#include "src/emc/phase/start_batch.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/core/rows.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/core/quantile.hpp"
#include "src/core/run.hpp"

namespace ff::emc {

PhaseProblem::PhaseProblem(Device device, DensityGrid density_grid, std::vector<float> host_moduli,
                           std::vector<std::uint8_t> first_support)
    : grid(density_grid), unit(std::ranges::max(host_moduli)) {
  for (int i = 0; i < grid.frequencies(); ++i) {
    host_moduli[i] /= static_cast<float>(unit);
    if (host_moduli[i] > 0) power += grid.multiplicity(i) * std::pow(host_moduli[i], 2);
  }
  if (first_support.empty()) {
    first_support.resize(grid.voxels());
    for (int voxel = 0; voxel < grid.voxels(); ++voxel)
      first_support[voxel] =
          16 * squared_length(grid.position(voxel)) <= static_cast<float>(grid.side * grid.side)
              ? 1
              : 0;
  }
  height = std::sqrt(3 * power / grid.voxels() /
                     static_cast<double>(std::ranges::count(first_support, 1)));
  moduli = upload(host_moduli, device);
  support = upload(first_support, device);
}

StartBatch::StartBatch(Device device, DensityGrid grid, Index capacity,
                       const PhaseSettings& settings)
    : grid_(grid),
      capacity_(static_cast<int>(capacity)),
      settings_(settings),
      iterates_(grid.shape(capacity), device),
      projected_(grid.shape(capacity), device),
      spectra_(grid.half_shape(capacity), device),
      supports_(grid.shape(capacity), device),
      peaks_({capacity, grid.side}, device),
      of_iterates_(plan_real_fft(iterates_, spectra_)),
      of_projected_(plan_real_fft(projected_, spectra_)) {
  dispatch(device, [&]<class Backend>(Backend backend) {
    if constexpr (!std::is_same_v<Backend, Cpu>) {
      if (is_smooth(grid.side)) fused_ = plan_fused_steps(backend, grid, capacity);
    }
  });
}

// The FFTs' work areas are as large as the spectra, at most.
Index StartBatch::bytes(DensityGrid grid, Index capacity) {
  return capacity * (grid.voxels() * Index{2 * sizeof(float) + 1} +
                     grid.frequencies() * Index{3 * sizeof(Complex)});
}

void StartBatch::project(const PhaseProblem& problem) {
  for_each(
      spectra_.device(), grid_.frequencies(),
      loops::ImposeModuli{grid_.frequencies(), capacity_, 1 / static_cast<float>(grid_.voxels()),
                          problem.moduli.data(), cx(spectra_)});
  of_projected_->inverse();
}

void StartBatch::take_steps(const PhaseProblem& problem, Feedback feedback, Index steps) {
  feedback.positive = settings_.positive;
  if (fused_)
    return fused_->run({problem.moduli.data(), supports_.data(), iterates_.data(),
                        projected_.data(), cx(spectra_)},
                       feedback, steps);
  for (Index step = 0; step < steps; ++step) {
    of_iterates_->forward();
    project(problem);
    for_each(iterates_.device(), iterates_.size(),
             loops::FeedBack{feedback, supports_.data(), projected_.data(), iterates_.data()});
  }
}

// A fixed high threshold eats the particle, and a fixed low one lets the support swell.
void StartBatch::shrink_wrap(double progress, double threshold_factor) {
  const Device device = spectra_.device();
  of_projected_->forward();
  for_each(device, grid_.frequencies(),
           loops::BlurSpectrum{grid_, capacity_, static_cast<float>(std::lerp(1.5, 0.7, progress)),
                               cx(spectra_)});
  of_projected_->inverse();
  double share = 1;
  if (settings_.support_voxels) {
    const double kept = static_cast<double>(*settings_.support_voxels) * std::pow(3, 1 - progress);
    for (const Range start : split_range({0, capacity_}, 1))
      fill(peaks_.part(start),
           static_cast<float>(quantile(download(projected_.part(start)),
                                       std::max(1 - (kept - 0.5) / grid_.voxels(), 0.0))));
  } else {
    const std::vector<double> ends =
        settings_.threshold.empty() ? std::vector{0.3, 0.15} : settings_.threshold;
    share = threshold_factor * std::lerp(ends[0], ends[1], progress);
    for_each_row(device, peaks_.size(),
                 loops::PeakOfPlane{grid_.voxels() / grid_.side, projected_.data(), peaks_.data()});
  }
  for_each_row(device, peaks_.size(),
               loops::Wrap{grid_, static_cast<float>(share), peaks_.data(), projected_.data(),
                           supports_.data()});
}

std::vector<StartResult> StartBatch::run(const PhaseProblem& problem,
                                         const std::vector<Index>& numbers,
                                         double threshold_factor) {
  constexpr Index wrap_period = 10;
  const Device device = spectra_.device();
  std::vector<Index> padded = numbers;
  padded.resize(capacity_, numbers.at(0));
  for_each(
      device, iterates_.size(),
      loops::DrawStart{grid_.voxels(), static_cast<float>(problem.height),
                       static_cast<std::uint64_t>(settings_.seed), upload(padded, device).data(),
                       problem.support.data(), supports_.data(), iterates_.data()});
  const Index steps = settings_.iterations + settings_.er_iterations;
  for (Index step = 0; step < steps;) {
    Run::current().checkpoints->allow_abort();
    const bool reduces = step >= settings_.iterations;
    const Index end =
        std::min((step / wrap_period + 1) * wrap_period, reduces ? steps : settings_.iterations);
    take_steps(problem, reduces ? Feedback{0, 0, false} : settings_.feedback(), end - step);
    step = end;
    if (!settings_.support && step % wrap_period == 0 && step + wrap_period <= steps)
      shrink_wrap(
          std::min(static_cast<double>(step) / (0.7 * static_cast<double>(settings_.iterations)),
                   1.0),
          threshold_factor);
  }
  of_iterates_->forward();
  std::vector<StartResult> results;
  results.reserve(numbers.size());
  for (const Range start : split_range({0, std::ssize(numbers)}, 1)) {
    const double error =
        sum_over(device, grid_.frequencies(),
                 loops::ModulusError{grid_, problem.moduli.data(), cx(spectra_.part(start))});
    results.push_back(
        {std::sqrt(error / problem.power),
         sum_over(device, grid_.voxels(), loops::CountSupport{supports_.part(start).data()})});
  }
  project(problem);
  return results;
}

std::vector<std::uint8_t> StartBatch::support_of(const View<const float>& density) {
  fill(projected_, 0);
  copy(density, projected_.part({0, 1}));
  shrink_wrap(1, 1);
  return download(supports_.part({0, 1}));
}

}  // namespace ff::emc
