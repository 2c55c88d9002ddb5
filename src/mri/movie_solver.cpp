#include "src/mri/movie_solver.hpp"

#include "kernels/core/device.hpp"
#include "src/mri/images.hpp"
#include "src/mri/movie_normal.hpp"
#include "src/mri/series_solver.hpp"
#include "src/solve/cg.hpp"
#include "src/solve/fista.hpp"

namespace ff::mri {
namespace {

class MovieSolver {
 public:
  MovieSolver(const Run& run, const Plan& plan, ArraySink& images);

  SeriesHistory solve();

 private:
  [[nodiscard]] Run run_of_row() const;
  void begin_slice(Index slice);
  void solve_movie(const Movie& movie, const SliceLambda& lambda);
  History minimise(const Movie& movie, const Space& space, const SliceLambda& lambda,
                   const View<Complex>& frames);
  void add_frames(const Movie& movie, const Space& space, const View<const Complex>& frames) const;
  void add_misfit(const Movie& movie, const Space& space, const View<const Complex>& frames);

  const Run& run_;
  const Plan& plan_;
  const ScanInput& input_;
  const MethodSettings& method_ = plan_.settings.method;
  ArraySink& images_;
  Run row_ = run_of_row();
  Communicator column_ = same_coils(run_, plan_);
  CoilShare share_{run_, plan_.coils};
  Measurements measurements_{row_, input_, share_};
  Array<Complex> maps_;
  SolverUnits units_;

  // The rest is the same on all ranks.
  SeriesHistory histories_;
  std::vector<SliceLambda> lambdas_;
  Misfit misfit_;
  Unmeasured unmeasured_;
};

MovieSolver::MovieSolver(const Run& run, const Plan& plan, ArraySink& images)
    : run_(run),
      plan_(plan),
      input_(*plan.input),
      images_(images),
      maps_(with_coils(plan.unknowns(), share_.own().size()), run.device()),
      histories_{.lambdas = std::vector<double>(input_.scan.series.size()),
                 .ridges = std::vector<double>(input_.scan.series.size())},
      lambdas_(input_.slices.size()) {}

// What planning notes would be repeated for each frame.
Run MovieSolver::run_of_row() const {
  Run row = run_;
  row.ranks = plan_.partition.group;
  row.log = Log({.warning = [this](const std::string& text) { run_.log.warn_once(text); }});
  return row;
}

void MovieSolver::begin_slice(Index slice) {
  const double unit = find_maps(run_, plan_, measurements_, slice, maps_);
  units_ = {plan_, share_, unit};
  if (lambdas_[slice].suggested) return;
  SeriesSolver solver(plan_, measurements_, run_.device());
  solver.use_maps(maps_, unit);
  const Array<Complex> image(plan_.unknowns(), run_.device());
  Run team = row_;
  team.ranks = run_.ranks;
  solver.find_lambda(team, slice, lambdas_[slice], image);
}

History MovieSolver::minimise(const Movie& movie, const Space& space, const SliceLambda& lambda,
                              const View<Complex>& frames) {
  const Range own = space.box[0];
  const Array<Complex> right_side(frames.shape(), run_.device());
  MovieNormal normal(row_, plan_, measurements_, maps_, space,
                     std::span(movie).subspan(own.begin, own.size()), right_side);
  const NormalEquations equations{normal, as_floats(right_side), normal.data_squared()};
  const double largest = normal.largest_of_frames();
  // A resumed job keeps the ridge that it began with.
  double& stored = histories_.ridges[movie[0]];
  const double ridge = stored > 0 || method_.ridge
                           ? units_.scaled(method_.ridge.value_or(stored), true)
                           : method_.method().ridge * largest;
  stored = ridge * units_.lambda(true);
  for (const Index series : movie) histories_.ridges[series] = stored;
  if (!method_.lambda || !method_.ridge)
    run_.log.note("lambda: {:.4g}, ridge: {:.4g}", lambda.chosen * units_.lambda(false), stored);

  const std::string section = fmt::format("movie {}", movie[0]);
  fill(as_floats(frames), 0);
  if (!run_.checkpoints->holds(section)) {
    Cg start(equations, std::max(ridge, lambda.suggested.value().squares), as_floats(frames));
    iterate(start, run_.device(), starting_steps);
  }
  PenaltySum penalty(space);
  penalty.add(lambda.chosen, method_.method().penalty(space, method_));
  if (method_.lambda_space)
    penalty.add(units_.scaled(*method_.lambda_space, false), spatial_variation(space, method_));
  Fista method(equations, largest, ridge, penalty, 1, as_floats(frames));
  return run_iterations(
      run_, method, "FISTA", *method_.iterations, [&] { add_frames(movie, space, frames); },
      section, units_.residual());
}

void MovieSolver::add_frames(const Movie& movie, const Space& space,
                             const View<const Complex>& frames) const {
  const Range own = space.box[0];
  for (Index i = 0; i < ceil_div(std::ssize(movie), column_.size()); ++i) {
    const bool adds = i < own.size() && row_.ranks.rank() == 0;
    store_images(adds ? movie[own.begin + i] : 0,
                 adds ? kept_part(frames.part({i, i + 1}), input_.geometry, units_.image())
                      : std::vector<Complex>(),
                 plan_.sets(), images_);
  }
}

void MovieSolver::add_misfit(const Movie& movie, const Space& space,
                             const View<const Complex>& frames) {
  const Range own = space.box[0];
  SeriesOperators operators(plan_, share_.own().size(), run_.device());
  Misfit misfit;
  Unmeasured unmeasured;
  for (Index i = 0; i < own.size(); ++i) {
    const Index series = movie[own.begin + i];
    misfit += operators.select(row_, measurements_, maps_, series)
                  .misfit(frames.part({i, i + 1}).reshaped(plan_.unknowns()));
    unmeasured += measurements_.unmeasured({series, series + 1});
  }
  const std::vector<double> sums = column_.allreduce_each(
      {misfit.data, misfit.residual, misfit.noise, static_cast<double>(unmeasured.zeros),
       static_cast<double>(unmeasured.all)});
  misfit_ += {sums[0], sums[1], sums[2]};
  unmeasured_ += {std::lround(sums[3]), std::lround(sums[4])};
}

void MovieSolver::solve_movie(const Movie& movie, const SliceLambda& lambda) {
  const Space space = space_of_movie(plan_, std::ssize(movie), run_.device(), column_);
  const Array<Complex> frames(space.shape, run_.device());
  const SeriesResult result{minimise(movie, space, lambda, frames),
                            lambda.chosen * units_.lambda(false)};
  add_misfit(movie, space, frames);
  histories_.add(movie[0], result);
  for (const Index series : movie) histories_.lambdas[series] = result.lambda;
  add_frames(movie, space, frames);
}

SeriesHistory MovieSolver::solve() {
  const CheckpointSection kept = run_.checkpoints->keep("movies", [&](State& state) {
    histories_.visit(state);
    state.list("ridges", histories_.ridges);
  });
  const std::vector<CheckpointSection> of_slices = keep_lambdas(*run_.checkpoints, lambdas_);
  Index begun = -1;
  for (const Movie& movie : plan_.movies) {
    if (images_.finished({movie[0], movie[0] + 1})) continue;
    const Index slice = input_.slice_of(movie[0]);
    if (std::exchange(begun, slice) != slice) begin_slice(slice);
    solve_movie(movie, lambdas_[slice]);
    run_.checkpoints->poll();
  }
  synchronize(run_.device());
  unmeasured_.report(run_.log);
  report(run_.log, misfit_, plan_);
  return histories_;
}

}  // namespace

SeriesHistory solve_movies(const Run& run, const Plan& plan, ArraySink& images) {
  return MovieSolver(run, plan, images).solve();
}

Index bytes_of_movie(Device device, const Settings& settings, const ScanInput& input, Index sets,
                     Index frames, int coil_batch) {
  const Shape frame = with_coils(input.geometry.solved, sets);
  const Index image = element_count(frame) * Index{sizeof(Complex)};
  const Index in_space =
      settings.method.lambda_space ? PenaltySum::arrays(2) + TotalVariation::arrays(3) : 0;
  // With the solution and the right side.
  return frames * ((2 + in_space) * image + settings.method.bytes_per_frame(frame)) +
         MovieNormal::bytes(device, input, settings.nufft, sets, frames, coil_batch);
}

}  // namespace ff::mri
