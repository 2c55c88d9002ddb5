#include "src/mri/reconstruct.hpp"

#include "src/mri/calibrate/corrections.hpp"
#include "src/mri/coils/slice_maps.hpp"
#include "src/mri/images.hpp"
#include "src/mri/movie_solver.hpp"
#include "src/mri/series_rounds.hpp"
#include "src/mri/series_solver.hpp"

namespace ff::mri {
namespace {

/// None unless the method solves frames together. It completes the settings that concern those.
std::vector<Movie> plan_movies(const ScanInput& input, Settings& settings) {
  FrameSettings& frames = settings.scan.frames;
  MethodSettings& method = settings.method;
  if (input.basis || !method.method().joins_frames) {
    refuse_idle({{"time-axis", frames.time_axis && !input.basis},
                 {"frame-ranks", settings.frame_ranks.has_value()}},
                input.basis ? "beside --basis" : "on " + method.name,
                input.basis ? "drop that" : "use --method temporal-tv or llr");
    return {};
  }
  refuse_rivals({{"split", settings.split != Split::automatic},
                 {"frame-ranks", settings.frame_ranks.has_value()}},
                "the grid of ranks");
  const TimeAxis axis = frames.complete_axis(input.scan);
  if (method.has_ends()) method.cyclic = method.cyclic.value_or(axis == TimeAxis::phase);
  return movies_for(method.name, input.scan, axis);
}

/// Returns whether memory decides.
bool complete_way_of_basis(const ScanInput& input, Settings& settings) {
  const bool has_filters = input.basis && !input.field;
  refuse_idle({{"grid-basis", settings.grids_basis && !has_filters}},
              input.basis ? "beside a field map" : "alone",
              input.basis ? "drop that" : "add --basis");
  if (!has_filters || settings.grids_basis) return false;
  settings.grids_basis = true;
  return true;
}

}  // namespace

void Settings::declare(Options& options) {
  scan.declare(options, "as wide as the object");
  declare_corrections(options, scan);
  method.declare(options);
  scan.frames.declare(options);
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
  options
      .add("frame-ranks", frame_ranks,
           "Into how many shares temporal-tv and llr divide the frames (default: the fastest)")
      .within(1, 1e6)
      .unrecorded();
  options
      .add("grid-basis", grids_basis,
           "Apply a --basis by gridding, without its filters (default: where those do not fit)")
      .unrecorded();
}

Shape Plan::shape() const {
  const Shape& image = input->geometry.kept;
  return {std::ssize(input->scan.series) * input->terms(), image[0], image[1], image[2]};
}

Shape Plan::unknowns() const {
  const Shape images = with_sets(input->geometry.solved, sets());
  return input->basis ? with_coils(images, input->terms()) : images;
}

Plan plan(const Run& run, Scan scan, Settings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  settings.method.complete(settings.scan.frames.basis != nullptr);
  settings.nufft.check();
  if (settings.scan.maps) settings.espirit.refuse_beside_maps();
  const auto input =
      std::make_shared<ScanInput>(run.log, std::move(scan), settings.scan, intent_of(run));
  std::vector<Movie> movies = plan_movies(*input, settings);
  const Shape& image = input->geometry.solved;
  Weighting weighting(run.log, *input, settings.weights, !settings.method.iterates());
  CoilPlan coils(run, input->scan, settings.coils);
  if (!input->maps) settings.espirit.complete(input->geometry, coils.coils());
  const Index sets = input->maps ? input->maps->sets() : *settings.espirit.sets;

  // The maps, the image and the samples stay, while calibration, weights and the method come and
  // go.
  const RankBytes bytes = [&](Range own, int coil_batch) {
    return (own.size() + input->terms()) * sets * element_count(image) * Index{sizeof(Complex)} +
           coils.bytes(own, image) + Weighting::bytes(*input) +
           std::max({input->maps ? 0
                                 : SliceMaps::bytes(*input, coils.coils(), own, sets,
                                                    settings.espirit.espirit()),
                     weighting.passing_bytes(*input),
                     SeriesSolver::bytes(settings, *input, sets, coil_batch)});
  };
  const MovieBytes movie_bytes = [&](Index frames, int coil_batch) {
    return bytes_of_movie(run.device(), settings, *input, sets, frames, coil_batch);
  };
  const Workload work{*input,
                      movies,
                      coils.coils(),
                      sets,
                      settings.method.iterates() ? *settings.method.iterations : 0,
                      settings.split,
                      settings.frame_ranks,
                      settings.nufft.largest_coil_batch(),
                      bytes,
                      movie_bytes};
  // Until the field of view is settled, count the way that takes least memory.
  const bool chooses_way = complete_way_of_basis(*input, settings);
  Corrections corrections(run, *input, settings.scan, coils.whitening());
  corrections.correct_delays();
  // Gridding's gain follows given weights, which were made for one field of view.
  corrections.widen_field(settings.method.iterates() || !weighting.table,
                          [&] { return fits_on_ranks(run, work); });
  if (chooses_way) {
    settings.grids_basis = false;
    settings.grids_basis = !fits_on_ranks(run, work);
    if (*settings.grids_basis)
      run.log.note("the basis's filters do not fit in memory, so each step grids the samples");
  }
  const Partition partition = plan_partition(run, work);
  coils.assign(partition.teams.coils_of(run.ranks.rank(), coils.coils()), partition.series);
  coils.count_host_memory(run, frames_shape(input->terms(), sets, image));
  return {std::move(settings), input,    std::move(weighting), std::move(coils),
          std::move(movies),   partition};
}

SeriesHistory reconstruct(const Run& run, const Plan& plan, ArraySink& images) {
  const Run::Scope scope(run);
  require_images(images, plan.shape(), plan.sets());
  return plan.movies.empty() ? solve_in_rounds(run, plan, images) : solve_movies(run, plan, images);
}

}  // namespace ff::mri
