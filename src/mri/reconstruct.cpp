#include "src/mri/reconstruct.hpp"

#include "src/mri/calibrate/corrections.hpp"
#include "src/mri/coils/slice_maps.hpp"
#include "src/mri/images.hpp"
#include "src/mri/series_rounds.hpp"
#include "src/mri/series_solver.hpp"

namespace ff::mri {

void Settings::declare(Options& options) {
  scan.declare(options, "as wide as the object");
  declare_corrections(options, scan);
  method.declare(options);
  espirit.declare(options);
  coils.declare(options);
  weights.declare(options, "for gridding, stored or else pipe-menon; otherwise none");
  nufft.declare(options);
  options.heading("Running");
  options
      .add("split", split,
           Choices<Split>{
               {"auto", Split::automatic}, {"coils", Split::coils}, {"series", Split::series}},
           "What the ranks divide")
      .incidental();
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
  const Partition partition =
      plan_partition(run, {*input, coils.coils(), sets,
                           settings.method.iterates() ? *settings.method.iterations : 0,
                           settings.split, settings.nufft.largest_coil_batch(), bytes});
  coils.assign(partition.teams.coils_of(run.ranks.rank(), coils.coils()), partition.series);
  coils.count_host_memory(run, with_sets(image, sets));
  return {std::move(settings), input, std::move(weighting), std::move(coils), partition};
}

SeriesHistory reconstruct(const Run& run, const Plan& plan, ArraySink& images) {
  const Run::Scope scope(run);
  require_images(images, plan.shape(), plan.sets());
  return solve_in_rounds(run, plan, images);
}

}  // namespace ff::mri
