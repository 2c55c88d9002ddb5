#include "src/mri/adjoint.hpp"

#include "kernels/core/device.hpp"
#include "src/mri/images.hpp"
#include "src/mri/sense.hpp"

namespace ff::mri {
namespace {

/// The factor that undoes the scaling of the loaded samples and weights. The whitening's gain
/// counts twice with maps, since they are loaded without it too.
double lost_scale(const CoilShare& share, const Sampling& sampling, bool with_maps) {
  return share.unit() * sampling.unit() * std::pow(share.mixing().gain(), with_maps ? 2 : 1);
}

void add_images(const Run& run, const AdjointPlan& plan, Sampling& sampling, const CoilShare& share,
                ArraySink& result) {
  const ScanInput& input = *plan.input;
  const Range own = share.own();
  const Array<Complex> sum(with_sets(plan.encoding.image, plan.sets()), run.device());
  const Array<Complex> per_coil(with_coils(sum.shape(), own.size()), run.device());
  const View<Complex> maps = input.maps ? per_coil.part({0, own.size()}) : View<Complex>();
  const View<Complex> images = input.maps ? sum : per_coil;
  std::unique_ptr<Transform> transform;
  const Progress progress(run.log, "adjoint");
  for (Index slice = 0; slice < std::ssize(input.slices); ++slice) {
    const double factor =
        lost_scale(share, sampling, input.maps.has_value()) * input.geometry.pad_gain *
        (input.maps ? share.load_maps(input.maps->of_slice(slice), maps, run.ranks) : 1);
    if (input.field) transform.reset();
    for (Index series = input.slices[slice].begin; series < input.slices[slice].end; ++series) {
      sampling.select(series, [&] { transform.reset(); });
      if (!transform)
        transform = sampling.transform(series == 0 ? run.log : Log(), plan.encoding, slice,
                                       plan.coil_batch);
      Sense(*transform, maps, share.coils(), run.ranks)
          .weighted_adjoint(share.load(series, share.own()), sampling.weights(), images);
      progress.update(static_cast<double>(series + 1) / static_cast<double>(result.shape()[0]));
      const bool adds = !input.maps || run.ranks.rank() == 0;
      const std::vector<Complex> kept =
          adds ? kept_part(images, input.geometry, factor) : std::vector<Complex>();
      if (input.maps) {
        store_images(series, kept, plan.sets(), result);
        continue;
      }
      Box box = whole_box(result.shape());
      box[0] = {series, series + 1};
      box[1] = own;
      result.add(box, as_floats(view_of(kept)));
      result.wait();
    }
  }
}

void add_grids(const Run& run, const AdjointPlan& plan, Sampling& sampling, const CoilShare& share,
               ArraySink& result) {
  const Array<Complex> cells({1, plan.grid().cells().count()}, Device::cpu);
  const Range own = share.own();
  for (Index series = 0; series < result.shape()[0]; ++series) {
    sampling.select(series);
    const View<const Complex> samples = share.load(series, share.own());
    for (Index round = 0; round < ceil_div(share.coils(), run.ranks.size()); ++round) {
      const Range coil{std::min(round, own.size()), std::min(round + 1, own.size())};
      const View<float> floats = as_floats(cells.part({0, coil.size()}));
      if (!coil.empty()) {
        partial_adjoint(plan.grid(), sampling.trajectory(), samples.part(coil), sampling.weights(),
                        *plan.settings.stop, cells);
        axpby(static_cast<float>(lost_scale(share, sampling, false)), floats, 0, floats);
      }
      Box box = whole_box(result.shape());
      box[0] = {series, series + 1};
      box[1] = coil.shifted(own.begin);
      result.add(box, floats);
      result.wait();
    }
  }
}

}  // namespace

void AdjointSettings::declare(Options& options) {
  scan.declare(options);
  scan.field.declare(options);
  weights.declare(options, "none");
  coils.declare(options);
  nufft.declare(options);
  options.add("stop-after", stop,
              Choices<Stop>{{"convolution", Stop::convolution}, {"fft", Stop::fft}},
              "Write each coil's oversampled grid after this step (default: the whole transform)");
}

Shape AdjointPlan::shape() const {
  Shape all = settings.stop ? shape_of_cells(grid()) : input->geometry.kept;
  if (settings.stop || !input->maps) all.insert(all.begin(), coils.coils());
  all.insert(all.begin(), std::ssize(input->scan.series));
  return all;
}

AdjointPlan plan_adjoint(const Run& run, Scan scan, AdjointSettings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  settings.nufft.check();
  refuse_idle({{"field-map", settings.stop && settings.scan.field.map}}, "with --stop-after",
              "drop that");
  const auto input = std::make_shared<const ScanInput>(run.log, std::move(scan), settings.scan);
  const Shape& image = input->geometry.solved;
  Weighting weighting(run.log, *input, settings.weights, false);
  CoilPlan coils(run, input->scan, settings.coils);
  const Index most_samples = input->scan.most_samples();
  const Encoding encoding = input->encoding(settings.nufft);
  refuse_idle({{"stop-after", settings.stop && encoding.grid(most_samples).is_lattice()}},
              "on a Cartesian scan, which has no oversampled grid", "give --oversampling");
  run.log.note("{}", describe(encoding.grid(most_samples)));
  const Index sets = input->maps ? input->maps->sets() : 1;
  const RankBytes bytes = [&](Range own, int coil_batch) {
    return (own.size() + 1) * sets * element_count(image) * Index{sizeof(Complex)} +
           coils.bytes(own, image) + Weighting::bytes(*input) +
           std::max(weighting.passing_bytes(*input),
                    encoding.transform_bytes(most_samples, settings.stop ? 2 : coil_batch,
                                             input->maps ? sets : coil_batch));
  };
  const int coil_batch = plan_coils(run, coils.coils(), settings.nufft.largest_coil_batch(), bytes);
  coils.count_host_memory(run, image);
  return {std::move(settings), input, std::move(weighting), std::move(coils), encoding, coil_batch};
}

void adjoint(const Run& run, const AdjointPlan& plan, ArraySink& result) {
  const Run::Scope scope(run);
  plan.sets() > 1 ? require_images(result, plan.shape(), plan.sets())
                  : result.require(plan.shape(), 2);
  const CoilShare share(run, plan.coils);
  Sampling sampling(run.device(), *plan.input, plan.weighting);
  (plan.settings.stop ? add_grids : add_images)(run, plan, sampling, share, result);
  synchronize(run.device());
}

}  // namespace ff::mri
