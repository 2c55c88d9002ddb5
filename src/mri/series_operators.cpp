#include "src/mri/series_operators.hpp"

#include "src/mri/subspace.hpp"

namespace ff::mri {

SeriesOperators::SeriesOperators(const Plan& plan, Index coils, Device device)
    : plan_(plan),
      coil_batch_(choose_coil_batch(device, coils, plan.partition.coil_batch)),
      sampling_(device, *plan.input, plan.weighting) {}

SenseProblem SeriesOperators::select(const Run& run, Measurements& measurements,
                                     const View<const Complex>& maps, Index series) {
  const Measured& measured = measurements.of(series);
  sampling_.select(series, measured.layout, measured.kept, [&] { forget(); });
  const std::optional<Basis>& basis = plan_.input->basis;
  if (!transform_) {
    transform_ =
        sampling_.transform(run.log, plan_.encoding(), plan_.input->slice_of(series), coil_batch_);
    if (basis) {
      transform_ = std::make_unique<SubspaceTransform>(
          std::move(transform_), *basis, measured.layout->basis_times,
          element_count(plan_.unknowns()) / basis->terms, coil_batch_);
    }
  }
  return {measured,
          *transform_,
          sampling_.weights(),
          maps,
          measurements.own(),
          measurements.share().coils(),
          coil_batch_,
          run.ranks,
          plan_.input->terms(),
          basis ? basis->power() : 1};
}

std::shared_ptr<const NormalTransform> SeriesOperators::normal(const Communicator& ranks) {
  if (normal_) return normal_;
  const Encoding encoding = plan_.encoding();
  const std::optional<Basis>& basis = plan_.input->basis;
  const View<const float> weights = sampling_.weights();
  if (!basis) {
    normal_ = encoding.normal(*transform_, sampling_.trajectory(), weights, coil_batch_);
  } else if (plan_.settings.grids_basis.value_or(true)) {
    normal_ = std::make_shared<ForwardAndBack>(*transform_, weights,
                                               element_count(plan_.unknowns()), coil_batch_);
  } else {
    normal_ = std::make_shared<SubspaceToeplitz>(
        encoding.normal_grid(transform_->samples()), sampling_.trajectory(), weights, *basis,
        sampling_.layout().basis_times, coil_batch_, ranks);
  }
  return normal_;
}

Index SeriesOperators::bytes(const Settings& settings, const ScanInput& input, Index sets,
                             int coil_batch) {
  const Encoding encoding = input.encoding(settings.nufft);
  const Index samples = input.scan.most_samples();
  const Index values = sets * element_count(encoding.image);
  const Index transform = encoding.transform_bytes(samples, coil_batch, sets);
  if (!settings.method.iterates()) return transform;
  if (!input.basis) return transform + encoding.normal_bytes(samples, coil_batch);
  return transform + SubspaceTransform::bytes(*input.basis, samples, values, coil_batch) +
         (settings.grids_basis.value_or(true)
              ? ForwardAndBack::bytes(samples, input.terms() * values, coil_batch)
              : SubspaceToeplitz::bytes(encoding.normal_grid(samples), *input.basis, samples,
                                        coil_batch));
}

void SeriesOperators::forget() {
  normal_.reset();
  transform_.reset();
}

}  // namespace ff::mri
