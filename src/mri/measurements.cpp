#include "src/mri/measurements.hpp"

#include "kernels/mri/coils/calibration.hpp"
#include "kernels/mri/coils/coil_maps.hpp"
#include "src/mri/scan/cartesian.hpp"

namespace ff::mri {
namespace {

std::vector<float> energies_of(const View<const Complex>& samples, const Communicator& ranks) {
  const Array<float> energies({samples.extent(1)}, samples.device());
  nufft::coil_power(samples, energies);
  ranks.allreduce(energies);
  return download(energies);
}

/// As measured_part, given the energies.
Measured without_zeros(SampleLayout layout, const View<Complex>& samples,
                       std::vector<float> energies) {
  const Device device = samples.device();
  if (!layout.factors.empty())
    nufft::scale_samples(upload(std::exchange(layout.factors, {}), device), samples);
  const Index count = std::ssize(energies) - std::ranges::count(energies, 0.0F);
  if (count == 0 || count == std::ssize(energies))
    return {std::make_shared<const SampleLayout>(std::move(layout)), samples, std::move(energies)};

  std::vector<Index> kept =
      numbers_where(std::ssize(energies), [&](Index i) { return energies[i] != 0; });
  const Array<Index> numbers = upload(kept, device);
  const Array<Complex> taken({count}, device);
  const View<Complex> packed = samples.reshaped({samples.extent(0), count});
  for (const Range coil : split_range({0, samples.extent(0)}, 1)) {
    nufft::take_samples(samples.part(coil), numbers, taken);
    copy(taken, packed.part(coil));
  }
  keep_only(kept, layout.positions);
  keep_only(kept, layout.times);
  keep_only(kept, layout.basis_times);
  keep_only(kept, energies);
  return {std::make_shared<const SampleLayout>(std::move(layout)), packed, std::move(energies),
          std::move(kept)};
}

}  // namespace

Measured measured_part(SampleLayout layout, const View<Complex>& samples,
                       const Communicator& ranks) {
  return without_zeros(std::move(layout), samples, energies_of(samples, ranks));
}

void Measurements::load(Index series, SampleLayout layout) {
  const View<Complex> samples = share_.load(series, own_);
  std::vector<float> energies = energies_of(samples, run_.ranks);
  if (input_.may_lack_trajectory && loaded_ < 0) check_looks_cartesian(input_.scan, energies);
  measured_ = without_zeros(std::move(layout), samples, std::move(energies));
  zeros_[series] = samples.extent(1) - measured_.samples.extent(1);
}

const Measured& Measurements::of(Index series) {
  if (series == loaded_) return measured_;
  measured_ = {};
  load(series, input_.layout(series));
  loaded_ = series;
  return measured_;
}

const Measured& Measurements::for_maps(Index series) {
  if (!input_.basis) return of(series);
  measured_ = {};
  SampleLayout layout = input_.layout(series);
  layout.factors.resize(layout.positions.size(), 1);
  const auto scale = static_cast<float>(1 / std::sqrt(input_.basis->power()));
  for (std::size_t i = 0; i < layout.factors.size(); ++i)
    layout.factors[i] *= scale * conj(input_.basis->at(0, layout.basis_times[i]));
  load(series, std::move(layout));
  loaded_ = -1;
  return measured_;
}

Measured Measurements::of_calibration(Index slice, Index series, Array<Complex>& room) const {
  const Series& chosen = input_.calibration->series[series];
  room = {};
  room = Array<Complex>({own_.size(), chosen.samples()}, run_.device());
  share_.mixing().load(chosen.parts, own_, 1 / share_.unit(), room);
  return measured_part(input_.calibration_layout(slice, series), room, run_.ranks);
}

Unmeasured Measurements::unmeasured(Range series) const {
  Unmeasured sum;
  for (auto one = zeros_.lower_bound(series.begin); one != zeros_.lower_bound(series.end); ++one)
    sum += {one->second, input_.scan.series[one->first].samples()};
  return sum;
}

void Unmeasured::report(const Log& log) const {
  if (zeros > 0)
    log.note("{} of {} samples are 0 in every coil, and count as not measured", zeros, all);
}

}  // namespace ff::mri
