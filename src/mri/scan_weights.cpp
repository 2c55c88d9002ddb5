#include "src/mri/scan_weights.hpp"

namespace ff::mri {

void weigh_readouts(Device device, const ScanInput& input, const Weighting& weighting, Range series,
                    const std::function<void(Range, const View<const float>&)>& take) {
  Sampling sampling(device, input, weighting);
  for (Index number = series.begin; number < series.end; ++number) {
    sampling.select(number);
    const std::vector<float> weights = download(sampling.weights());
    for (const Readout& readout : input.scan.series[number].readouts) {
      take(readout.in_scan,
           view_of(weights).part(Range{0, readout.in_scan.size()}.shifted(readout.in_series)));
    }
  }
}

}  // namespace ff::mri
