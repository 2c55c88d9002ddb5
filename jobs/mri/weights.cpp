#include "jobs/commands.hpp"
#include "jobs/memory_plan.hpp"
#include "jobs/mri/coil_share.hpp"
#include "jobs/mri/results.hpp"
#include "jobs/mri/sampling.hpp"

namespace ff::jobs {
namespace {

class MriWeights final : public Job {
 public:
  void declare(Options& options) override {
    scan_.declare(options, false);
    output_.declare(options, "/weights as .npy or .cfl").required();
  }

  void run(const Context& context) override {
    const MriInput input(context.console, scan_);
    const mri::Scan& scan = input.scan;
    WeightSettings pipe_menon{Density::pipe_menon, ""};
    Sampling sampling(context, input, pipe_menon, true);
    const auto bytes = [&](Range series) {
      return series.empty() ? 0 : sampling.bytes() + sampling.passing_bytes();
    };
    const Range own =
        plan_shares(context, "series", std::ssize(scan.series), bytes, output_.dry_run);
    Shape dimensions =
        bart_samples(scan.sample_shape.empty() ? Shape{scan.samples()} : scan.sample_shape);
    dimensions.push_back(1);
    dimensions.insert(dimensions.end(), scan.bart_series.rbegin(), scan.bart_series.rend());
    Outputs outputs(context, output_, plain_array("/weights", {scan.samples()}, dimensions));
    if (output_.dry_run) return count_series_on_host(context, scan.most_samples(), {});

    outputs.write([&](io::ResultFile& file) {
      file.create<float>("/weights", {scan.samples()}, {{"axes", "sample"}});
      for (Index series = own.begin; series < own.end; ++series) {
        sampling.select(series);
        const std::vector<float> weights = download(sampling.weights());
        for (const mri::Readout& readout : scan.series[series].readouts) {
          file.write_part<float>(
              "/weights", {readout.in_scan},
              view_of(weights).part(Range{0, readout.in_scan.size()}.shifted(readout.in_series)));
        }
      }
    });
  }

 private:
  MriScanSettings scan_;
  OutputSettings output_;
};

}  // namespace

Command mri_weights_command() {
  return {"mri weights", "Find the density weights of a scan, or of a trajectory alone",
          "scan.h5 -o weights.h5", make_job<MriWeights>};
}

}  // namespace ff::jobs
