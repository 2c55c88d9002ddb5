#include "src/mri/reconstruct.hpp"

#include "kernels/core/device.hpp"
#include "src/mri/series_solver.hpp"

namespace ff::mri {
namespace {

/// Whatever lies outside the field of view piles up in the first and last rows or columns.
bool has_bright_rim(const std::vector<Complex>& image, const Shape& shape) {
  double all = 0;
  std::vector<double> rows(shape[1]);
  std::vector<double> columns(shape[2]);
  for (Index i = 0; i < std::ssize(image); ++i) {
    const double square = std::norm(std::complex<double>(image[i]));
    all += square;
    rows[i / shape[2] % shape[1]] += square * static_cast<double>(shape[1]);
    columns[i % shape[2]] += square * static_cast<double>(shape[2]);
  }
  return std::max({rows.front(), rows.back(), columns.front(), columns.back()}) > 2 * all;
}

/// Rank 0 crops a series' image, multiplies it by `unit`, and adds it to the sink.
void store_image(const Run& run, const Plan& plan, Index series, const View<const Complex>& image,
                 double unit, bool check_rim, ArraySink& images) {
  const ImageGeometry& geometry = plan.input->geometry;
  const std::vector<Complex> kept =
      run.ranks.rank() == 0 ? kept_part(image, geometry, unit) : std::vector<Complex>();
  Box box = whole_box(images.shape());
  box[0] = {series, kept.empty() ? series : series + 1};
  images.add(box, as_floats(view_of(kept)));
  images.wait();
  if (check_rim && plan.settings.method.iterates() && plan.settings.scan.pad == 1 &&
      !kept.empty() && has_bright_rim(kept, geometry.kept)) {
    run.log.warn_once(
        "the image is bright at its edge; if the object reaches beyond it, --pad 1.5 removes the "
        "artefacts");
  }
}

}  // namespace

void Settings::declare(Options& options) {
  scan.declare(options);
  method.declare(options);
  espirit.declare(options);
  coils.declare(options);
  weights.declare(options, "for gridding, stored or else pipe-menon; otherwise none");
  nufft.declare(options);
}

Shape Plan::shape() const {
  const Shape& image = input->geometry.kept;
  return {std::ssize(input->scan.series), image[0], image[1], image[2]};
}

Nufft Plan::transform(const View<const KPoint>& trajectory) const {
  return {settings.nufft.grid(input->geometry.solved, trajectory.size()), trajectory, coil_batch};
}

Toeplitz Plan::toeplitz(const View<const KPoint>& trajectory,
                        const View<const float>& weights) const {
  return {settings.nufft.normal_grid(input->geometry.solved, trajectory.size()), trajectory,
          weights, coil_batch};
}

Plan plan(const Run& run, Scan scan, Settings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  settings.method.complete();
  settings.nufft.check();
  if (settings.scan.maps) settings.espirit.refuse_beside_maps();
  const auto input = std::make_shared<const ScanInput>(run.log, std::move(scan), settings.scan);
  const Shape& image = input->geometry.solved;
  Weighting weighting(run.log, *input, settings.weights, !settings.method.iterates());
  CoilPlan coils(run, input->scan, settings.coils);
  if (!input->maps) settings.espirit.complete(image, coils.coils());

  // The maps, the image and the samples stay, while calibration, weights and the method come and
  // go.
  const RankBytes bytes = [&](Range own, int coil_batch) {
    return (own.size() + 1) * element_count(image) * Index{sizeof(Complex)} +
           coils.bytes(own, image) + Weighting::bytes(*input) +
           std::max({input->maps ? 0 : settings.espirit.bytes(*input, coils, own),
                     weighting.passing_bytes(*input),
                     SeriesSolver::bytes(settings, *input, coil_batch)});
  };
  const int coil_batch = plan_coils(run, coils.coils(), settings.nufft.largest_coil_batch(), bytes);
  coils.count_host_memory(run, image);
  return {std::move(settings), input, std::move(weighting), std::move(coils), coil_batch};
}

SeriesHistory reconstruct(const Run& run, const Plan& plan, ArraySink& images) {
  const Run::Scope scope(run);
  images.require(plan.shape(), 2);
  const ScanInput& input = *plan.input;
  const Shape& shape = input.geometry.solved;
  const Index count = std::ssize(input.scan.series);
  CoilShare share(run, plan.coils);
  Sampling sampling(run.device(), input, plan.weighting);
  SeriesSolver solver(plan, sampling, share);
  const Array<Complex> maps({share.own().size(), shape[0], shape[1], shape[2]}, run.device());
  const Array<Complex> image(shape, run.device());
  Run each = run;
  if (count > 1) each.log = run.log.quiet();  // of many series, only the progress is shown
  std::optional<Progress> progress;

  SeriesHistory histories{.lambdas = std::vector<double>(count)};
  const CheckpointSection kept_histories =
      run.checkpoints->keep("course", [&](State& state) { histories.visit(state); });
  const std::vector<Range> slices = input.scan.slices();
  Index done = 0;
  Index left = 0;
  for (const Range series : split_range({0, count}, 1)) left += images.finished(series) ? 0 : 1;
  for (Index number = 0; number < std::ssize(slices); ++number) {
    const Range slice = slices[number];
    if (images.finished(slice)) continue;
    if (input.maps) {
      solver.use_maps(maps, share.load_maps(input.maps->of_slice(number), maps));
    } else {
      solver.forget_plans();
      plan.settings.espirit.estimate(each, input, share, slice, CoilMatrix::identity(share.coils()),
                                     share.own(), maps);
      solver.use_maps(maps, 1);
    }
    const CheckpointSection kept_slice = run.checkpoints->keep(
        fmt::format("slice {}", number), [&](State& state) { solver.visit(state); });
    // It starts after the first maps, which may take longer than all series of a slice.
    if (count > 1 && !progress) progress.emplace(run.log, "series");
    const Index strongest = share.strongest(slice);  // goes first, as it sets the slice's lambda
    for (Index turn = 0; turn < slice.size(); ++turn) {
      const Index series = slice.begin + (strongest - slice.begin + turn) % slice.size();
      if (images.finished({series, series + 1})) continue;
      const SeriesResult solved = solver.solve(each, series, image);
      histories.add(series, solved);
      if (progress) progress->update(static_cast<double>(++done) / static_cast<double>(left));
      store_image(run, plan, series, image, solved.unit, turn == 0, images);
      run.checkpoints->poll();
    }
  }
  synchronize(run.device());
  return histories;
}

}  // namespace ff::mri
