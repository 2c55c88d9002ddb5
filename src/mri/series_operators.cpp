#include "src/mri/series_operators.hpp"

namespace ff::mri {

SeriesOperators::SeriesOperators(const Plan& plan, Index coils, Device device)
    : plan_(plan),
      coil_batch_(choose_coil_batch(device, coils, plan.partition.coil_batch)),
      sampling_(device, *plan.input, plan.weighting) {}

SenseProblem SeriesOperators::select(const Run& run, Measurements& measurements,
                                     const View<const Complex>& maps, Index series) {
  const Measured& measured = measurements.of(series);
  sampling_.select(series, measured.layout, measured.kept, [&] { forget(); });
  if (!transform_) {
    transform_ =
        sampling_.transform(run.log, plan_.encoding(), plan_.input->slice_of(series), coil_batch_);
  }
  return {measured,    *transform_,        sampling_.weights(),
          maps,        measurements.own(), measurements.share().coils(),
          coil_batch_, run.ranks};
}

std::shared_ptr<const NormalTransform> SeriesOperators::normal() {
  if (!normal_) {
    normal_ = plan_.encoding().normal(*transform_, sampling_.trajectory(), sampling_.weights(),
                                      coil_batch_);
  }
  return normal_;
}

void SeriesOperators::forget() {
  normal_.reset();
  transform_.reset();
}

}  // namespace ff::mri
