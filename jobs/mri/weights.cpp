#include "jobs/commands.hpp"
#include "jobs/mri/files.hpp"
#include "jobs/mri/results.hpp"
#include "jobs/output/result_job.hpp"
#include "src/core/memory_plan.hpp"
#include "src/mri/coils/coil_share.hpp"
#include "src/mri/scan_weights.hpp"

namespace ff::jobs {
namespace {

class MriWeights final : public ResultJob {
 public:
  void declare(Options& options) override {
    files_.declare(options, false);
    scan_.declare(options);
    output_.declare(options, "/weights as .npy or .cfl").required();
  }

  void run(const Context& context) override {
    const mri::ScanInput input(context.log, files_.open(context.log), scan_);
    const mri::Scan& scan = input.scan;
    mri::WeightSettings pipe_menon{mri::Density::pipe_menon, nullptr};
    const mri::Weighting weighting(context.log, input, pipe_menon, true);
    const auto bytes = [&](Range series) {
      return series.empty() ? 0 : mri::Weighting::bytes(input) + weighting.passing_bytes(input);
    };
    const Range own = plan_shares(context, "series", std::ssize(scan.series), bytes);
    Shape dimensions =
        bart_samples(scan.sample_shape.empty() ? Shape{scan.samples()} : scan.sample_shape);
    dimensions.push_back(1);
    dimensions.insert(dimensions.end(), scan.bart_series.rbegin(), scan.bart_series.rend());
    Outputs outputs(context, output_, plain_array("/weights", {scan.samples()}, dimensions));
    if (output_.dry_run) return mri::count_series_on_host(context, scan.most_samples(), {});

    const Array<float> all = zeros<float>({scan.samples()}, Device::cpu);
    mri::weigh_readouts(
        context.device(), input, weighting, own,
        [&](Range place, const View<const float>& weights) { copy(weights, all.part(place)); });
    context.ranks.allreduce(all);
    outputs.write([&](io::ResultFile& file) {
      file.write_whole<float>("/weights", all.shape(), all, {{"axes", "sample"}});
    });
  }

 private:
  MriScanFiles files_;
  mri::ScanSettings scan_;
};

}  // namespace

Command mri_weights_command() {
  return {"mri weights", "Find the density weights of a scan, or of a trajectory alone",
          "scan.h5 -o weights.h5", make_job<MriWeights>};
}

}  // namespace ff::jobs
