#include "src/mri/reconstruct.hpp"

#include "kernels/core/device.hpp"
#include "src/mri/calibrate/corrections.hpp"
#include "src/mri/coils/slice_maps.hpp"
#include "src/mri/images.hpp"
#include "src/mri/series_solver.hpp"

namespace ff::mri {
namespace {

/// Whatever lies outside the field of view piles up in the first and last rows or columns.
bool has_bright_rim(const std::vector<Complex>& image, const Shape& shape) {
  double all = 0;
  std::vector<double> rows(shape[1]);
  std::vector<double> columns(shape[2]);
  for (Index line = 0; line < std::ssize(image) / shape[2]; ++line) {
    double sum = 0;
    for (Index x = 0; x < shape[2]; ++x) {
      const double square = std::norm(std::complex<double>(image[line * shape[2] + x]));
      sum += square;
      columns[x] += square * static_cast<double>(shape[2]);
    }
    all += sum;
    rows[line % shape[1]] += sum * static_cast<double>(shape[1]);
  }
  return std::max({rows.front(), rows.back(), columns.front(), columns.back()}) > 2 * all;
}

/// Rank 0 crops a series' images, multiplies them by `unit`, and adds them to the sink.
void store_image(const Run& run, const Plan& plan, Index series, const View<const Complex>& image,
                 double unit, bool check_rim, ArraySink& images) {
  const ImageGeometry& geometry = plan.input->geometry;
  const std::vector<Complex> kept =
      run.ranks.rank() == 0 ? kept_part(image, geometry, unit) : std::vector<Complex>();
  add_image(series, kept, plan.sets(), images);
  if (check_rim && plan.settings.method.iterates() && geometry.has_open_axis() &&
      geometry.pad_gain == 1 && !kept.empty() && has_bright_rim(kept, geometry.kept)) {
    run.log.warn_once(
        "the image is bright at its edge; if the object reaches beyond it, --pad 1.5 removes the "
        "artefacts");
  }
}

}  // namespace

void Settings::declare(Options& options) {
  scan.declare(options, "as wide as the object");
  declare_corrections(options, scan);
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

Plan plan(const Run& run, Scan scan, Settings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  settings.method.complete();
  settings.nufft.check();
  if (settings.scan.maps) settings.espirit.refuse_beside_maps();
  const auto input =
      std::make_shared<ScanInput>(run.log, std::move(scan), settings.scan, intent_of(run));
  const Shape& image = input->geometry.solved;
  Weighting weighting(run.log, *input, settings.weights, !settings.method.iterates());
  CoilPlan coils(run, input->scan, settings.coils);
  if (!input->maps) settings.espirit.complete(input->geometry, coils.coils());
  const Index sets = input->maps ? input->maps->sets() : *settings.espirit.sets;

  // The maps, the image and the samples stay, while calibration, weights and the method come and
  // go.
  const RankBytes bytes = [&](Range own, int coil_batch) {
    return (own.size() + 1) * sets * element_count(image) * Index{sizeof(Complex)} +
           coils.bytes(own, image) + Weighting::bytes(*input) +
           std::max({input->maps ? 0
                                 : SliceMaps::bytes(*input, coils.coils(), own, sets,
                                                    settings.espirit.espirit()),
                     weighting.passing_bytes(*input),
                     SeriesSolver::bytes(settings, *input, sets, coil_batch)});
  };
  Corrections corrections(run, *input, settings.scan, coils.whitening());
  corrections.correct_delays();
  // Gridding's gain follows given weights, which were made for one field of view.
  corrections.widen_field(settings.method.iterates() || !weighting.table,
                          [&] { return coils_fit(run, coils.coils(), bytes); });
  const int coil_batch = plan_coils(run, coils.coils(), settings.nufft.largest_coil_batch(), bytes);
  coils.count_host_memory(run, with_sets(image, sets));
  return {std::move(settings), input, std::move(weighting), std::move(coils), coil_batch};
}

SeriesHistory reconstruct(const Run& run, const Plan& plan, ArraySink& images) {
  const Run::Scope scope(run);
  require_images(images, plan.shape(), plan.sets());
  const ScanInput& input = *plan.input;
  const Index count = std::ssize(input.scan.series);
  const CoilShare share(run, plan.coils);
  Measurements measurements(run, input, share);
  SeriesSolver solver(plan, share, measurements, run.device());
  const Array<Complex> image(with_sets(input.geometry.solved, plan.sets()), run.device());
  const Array<Complex> maps(with_coils(image.shape(), share.own().size()), run.device());
  Run each = run;
  if (count > 1) each.log = run.log.quiet();  // of many series, only the progress is shown
  std::optional<Progress> progress;

  SeriesHistory histories{.lambdas = std::vector<double>(count)};
  const CheckpointSection kept_histories =
      run.checkpoints->keep("course", [&](State& state) { histories.visit(state); });
  Misfit misfit;
  Index done = 0;
  Index left = 0;
  for (const Range series : split_range({0, count}, 1)) left += images.finished(series) ? 0 : 1;
  for (Index number = 0; number < std::ssize(input.slices); ++number) {
    const Range slice = input.slices[number];
    if (images.finished(slice)) continue;
    if (input.maps) {
      solver.use_maps(maps, share.load_maps(input.maps->of_slice(number), maps));
    } else {
      solver.forget_plans();
      SliceMaps(input, share, measurements, plan.settings.espirit.espirit())
          .estimate(each, number, CoilMatrix::identity(share.coils()), share.own(), maps);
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
      const SeriesResult solved = solver.solve(each, series, image, [&] {
        store_image(run, plan, series, image, solver.image_unit(), false, images);
      });
      histories.add(series, solved);
      misfit += solved.misfit;
      if (progress) progress->update(static_cast<double>(++done) / static_cast<double>(left));
      store_image(run, plan, series, image, solved.unit, turn == 0, images);
      run.checkpoints->poll();
    }
  }
  synchronize(run.device());
  progress.reset();
  measurements.report();
  report(run.log, misfit, plan);
  return histories;
}

}  // namespace ff::mri
