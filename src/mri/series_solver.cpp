#include "src/mri/series_solver.hpp"

#include "kernels/mri/nufft/points.hpp"
#include "src/mri/cg_sense.hpp"
#include "src/mri/coils/slice_maps.hpp"
#include "src/mri/sense.hpp"
#include "src/solve/fista.hpp"

namespace ff::mri {
namespace {

/// Of complex images that every rank holds.
Space space_of(const Shape& shape, Device device) {
  return {.shape = shape, .device = device, .holders = Communicator::self(), .parts = 2};
}

}  // namespace

void SliceLambda::visit(State& state) {
  std::vector<double> lambdas;
  if (suggested) lambdas = {suggested->squares, suggested->noise, chosen};
  state.list("lambdas", lambdas);
  if (lambdas.empty()) return;
  suggested = {lambdas.at(0), lambdas.at(1)};
  chosen = lambdas.at(2);
}

std::vector<CheckpointSection> keep_lambdas(Checkpointer& checkpoints,
                                            std::vector<SliceLambda>& lambdas) {
  std::vector<CheckpointSection> kept;
  kept.reserve(lambdas.size());
  for (SliceLambda& lambda : lambdas) {
    kept.push_back(checkpoints.keep(fmt::format("slice {}", kept.size()),
                                    [&lambda](State& state) { lambda.visit(state); }));
  }
  return kept;
}

double find_maps(const Run& team, const Plan& plan, Measurements& measurements, Index slice,
                 const View<Complex>& maps) {
  const ScanInput& input = *plan.input;
  const CoilShare& share = measurements.share();
  if (input.maps) return share.load_maps(input.maps->of_slice(slice), maps, measurements.ranks());
  SliceMaps(input, measurements, plan.settings.espirit.espirit())
      .estimate(team, slice, CoilMatrix::identity(share.coils()), share.own(), maps);
  return 1;
}

SeriesSolver::SeriesSolver(const Plan& plan, Measurements& measurements, Device device)
    : plan_(plan),
      method_(plan.settings.method),
      share_(measurements.share()),
      measurements_(measurements),
      operators_(plan, share_.own().size(), device) {}

Index SeriesSolver::bytes(const Settings& settings, const ScanInput& input, Index sets,
                          int coil_batch) {
  const Shape frame = with_coils(input.geometry.solved, sets);
  const Index samples = input.scan.most_samples();
  const Index values = input.terms() * element_count(frame);
  const Index image = values * Index{sizeof(Complex)};
  const Index passing = std::max(SenseProblem::passing_bytes(samples, coil_batch),
                                 Measurements::passing_bytes(samples));
  const Index operators = SeriesOperators::bytes(settings, input, sets, coil_batch);
  if (!settings.method.iterates()) return operators + std::max(image, passing);
  return operators + image +
         std::max({input.terms() * settings.method.bytes_per_frame(frame), lambda_bytes(values),
                   passing + 2 * image});
}

void SeriesSolver::use_maps(const View<const Complex>& maps, double unit) {
  if (plan_.input->field) forget_plans();  // each slice has its own field
  maps_ = maps;
  units_ = {plan_, share_, unit};
}

SenseProblem SeriesSolver::begin(const Run& run, Measurements& measurements, Index series,
                                 const View<Complex>& image) {
  SenseProblem problem = operators_.select(
      run, measurements, maps_.part(measurements.own().shifted(-share_.own().begin)), series);
  if (method_.iterates()) operators_.normal(run.ranks);
  problem.adjoint(image);
  return problem;
}

void SeriesSolver::find_lambda(const Run& team, Index slice, SliceLambda& lambda,
                               const View<Complex>& image) {
  Measurements of_team = measurements_.lend(
      team, plan_.partition.teams.coils_in_team(team.ranks.rank(), share_.coils()));
  with_equations(begin(team, of_team, share_.strongest(plan_.input->slices[slice]), image), lambda,
                 image, [](const NormalEquations&) {});
}

SeriesResult SeriesSolver::solve(const Run& run, Index series, SliceLambda& lambda,
                                 const View<Complex>& image, const Show& show) {
  const SenseProblem problem = begin(run, measurements_, series, image);
  SeriesResult result{.unit = image_unit()};
  if (method_.iterates()) {
    with_equations(problem, lambda, image, [&](const NormalEquations& equations) {
      result.lambda = lambda.chosen * units_.lambda(penalises_squares());
      if (!method_.lambda) run.log.note("lambda: {:.4g}", result.lambda);
      result.history = iterate_on(run, series, equations, lambda, image, show);
    });
  } else {
    const Array<float> power = total_coil_power(maps_, run.ranks);
    invert_above(std::numeric_limits<float>::min(), 1, power);
    nufft::weigh_samples(power, image.reshaped({1, image.size()}));
    axpby(static_cast<float>(plan_.weighting.unit), as_floats(image), 0, as_floats(image));
  }
  result.misfit = problem.misfit(image);
  return result;
}

void SeriesSolver::with_equations(const SenseProblem& problem, SliceLambda& lambda,
                                  const View<const Complex>& image,
                                  const std::function<void(const NormalEquations&)>& use) {
  const Array<Complex> right_side(image.shape(), image.device());
  copy(image, right_side);
  CoilNormal normal(*operators_.normal(problem.ranks), problem.maps, image.shape(), image.device(),
                    problem.ranks);
  const NormalEquations equations{normal, as_floats(right_side), problem.weighted_energy()};
  if (!lambda.suggested) {
    // The estimate takes 60 steps of its own. The other methods also start from it.
    const bool given = penalises_squares() && (method_.lambda || method_.lambda_relative);
    lambda.suggested = given ? Lambdas{0, 0}
                             : estimate_lambdas(problem, equations, right_side,
                                                !plan_.input->geometry.has_open_axis());
    lambda.chosen = choose_lambda(equations, *lambda.suggested);
  }
  use(equations);
}

double SeriesSolver::choose_lambda(const NormalEquations& equations, Lambdas suggested) const {
  const bool squares = penalises_squares();
  if (method_.lambda) return units_.scaled(*method_.lambda, squares);
  if (!method_.lambda_relative) {
    return squares ? suggested.squares
                   : method_.lambda_per_noise(plan_.frames(), plan_.input->geometry.solved) *
                         suggested.noise;
  }
  return *method_.lambda_relative *
         (squares ? largest_eigenvalue(equations.op)
                  : space_of({equations.right_side.size() / 2}, equations.right_side.device())
                        .max(equations.right_side));
}

History SeriesSolver::iterate_on(const Run& run, Index series, const NormalEquations& equations,
                                 const SliceLambda& lambda, const View<Complex>& image,
                                 const Show& show) {
  const auto with_checkpoints = [&](IterativeMethod& method, const std::string& name) {
    return run_iterations(run, method, name, *method_.iterations, show,
                          fmt::format("series {}", series), units_.residual());
  };
  const bool squares = penalises_squares();
  {
    CgSense cg(*operators_.normal(run.ranks), maps_, run.ranks, equations.right_side,
               equations.data_squared, squares ? lambda.chosen : lambda.suggested.value().squares,
               image);
    History history = squares ? with_checkpoints(cg.method(), "CG-SENSE")
                              : iterate(cg.method(), image.device(), starting_steps);
    cg.gather_image();
    if (squares) return history;
  }
  const std::unique_ptr<Penalty> penalty = method_.method().penalty(
      space_of(frames_shape(plan_.input->terms(), plan_.sets(), plan_.input->geometry.solved),
               image.device()),
      method_);
  Fista method(equations, *penalty, lambda.chosen, as_floats(image));
  return with_checkpoints(method, "FISTA");
}

}  // namespace ff::mri
