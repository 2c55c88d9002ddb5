#include "src/mri/series_solver.hpp"

#include "kernels/mri/coils/coil_maps.hpp"
#include "kernels/mri/nufft/sample_weights.hpp"
#include "src/mri/cg_sense.hpp"
#include "src/mri/sense.hpp"
#include "src/solve/checkpointed_method.hpp"
#include "src/solve/fista.hpp"

namespace ff::mri {
namespace {

/// Of complex images that every rank holds.
Space space_of(const View<const Complex>& image) {
  return {.shape = image.shape(),
          .device = image.device(),
          .holders = Communicator::self(),
          .parts = 2};
}

}  // namespace

SeriesSolver::SeriesSolver(const Plan& plan, Sampling& sampling, CoilShare& share)
    : plan_(plan), method_(plan.settings.method), sampling_(sampling), share_(share) {}

Index SeriesSolver::bytes(const Settings& settings, const ScanInput& input, int coil_batch) {
  const Shape& shape = input.geometry.solved;
  const Index samples = input.scan.most_samples();
  const Index image = element_count(shape) * Index{sizeof(Complex)};
  const Index gridding =
      Nufft::bytes(settings.nufft.grid(shape, samples), samples, coil_batch) + image;
  if (!settings.method.iterates()) return gridding;
  return gridding +
         Toeplitz::bytes(settings.nufft.normal_grid(shape, samples), samples, coil_batch) +
         settings.method.method().arrays * image;
}

void SeriesSolver::forget_plans() {
  transform_.reset();
  toeplitz_.reset();
}

void SeriesSolver::use_maps(const View<const Complex>& maps, double unit) {
  maps_ = maps;
  map_unit_ = unit * plan_.input->geometry.pad_gain;
  suggested_.reset();
}

void SeriesSolver::visit(State& state) {
  std::vector<double> lambdas;
  if (suggested_) lambdas = {suggested_->squares, suggested_->sparsity, lambda_};
  state.list("lambdas", lambdas);
  if (lambdas.empty()) return;
  suggested_ = {lambdas.at(0), lambdas.at(1)};
  lambda_ = lambdas.at(2);
}

SeriesResult SeriesSolver::solve(const Run& run, Index series, const View<Complex>& image) {
  const Shape& shape = image.shape();
  const View<const Complex> samples = share_.samples(series);
  sampling_.select(series, [&] { forget_plans(); });
  if (!transform_) {
    transform_.emplace(plan_.transform(sampling_.trajectory()));
    if (method_.iterates())
      toeplitz_.emplace(plan_.toeplitz(sampling_.trajectory(), sampling_.weights()));
  }
  Sense(*transform_, maps_, share_.coils(), run.ranks)
      .weighted_adjoint(samples, sampling_.weights(), image);
  if (!method_.iterates()) {
    const Array<float> power = total_coil_power(maps_, run.ranks);
    invert_above(std::numeric_limits<float>::min(), 1, power);
    nufft::scale_voxels(power, image);
    return {{}, 0, sampling_.unit() * share_.unit() / map_unit_};
  }

  const Array<Complex> right_side(shape, image.device());
  copy(image, right_side);
  CoilNormal normal(*toeplitz_, maps_, shape, image.device(), run.ranks);
  if (!suggested_) {
    const SenseProblem problem{
        sampling_.on_host(), sampling_.weights(), samples, maps_, right_side, normal};
    // The estimate can take 30 steps of its own. The other methods also start from it.
    const bool given = penalises_squares() && (method_.lambda || method_.lambda_relative);
    suggested_ = given ? Lambdas{0, 0} : estimate_lambdas(problem, run.ranks);
    lambda_ = choose_lambda(problem);
  }
  if (!method_.lambda) run.log.note("lambda: {:.4g}", lambda_ * lambda_unit());
  const double energy = run.ranks.allreduce(nufft::weighted_energy(samples, sampling_.weights()));
  return {iterate_on(run, series, {normal, as_floats(right_side), energy}, image),
          lambda_ * lambda_unit(), share_.unit() / map_unit_};
}

double SeriesSolver::lambda_unit() const {
  return sampling_.unit() * std::pow(share_.mixing().gain(), 2) * map_unit_ *
         (penalises_squares() ? map_unit_ : share_.unit());
}

double SeriesSolver::choose_lambda(const SenseProblem& problem) const {
  const bool squares = penalises_squares();
  if (method_.lambda) {
    constexpr double overwhelming = 1e20;  // gives zeros, without overflowing float32
    return std::min(*method_.lambda / lambda_unit(), overwhelming);
  }
  if (!method_.lambda_relative) return squares ? suggested_->squares : suggested_->sparsity;
  return *method_.lambda_relative *
         (squares ? largest_eigenvalue(problem.normal)
                  : space_of(problem.right_side).max(as_floats(problem.right_side)));
}

History SeriesSolver::iterate_on(const Run& run, Index series, const NormalEquations& equations,
                                 const View<Complex>& image) const {
  const auto with_checkpoints = [&](IterativeMethod& method, const std::string& name) {
    return run_iterations(run, method, name, *method_.iterations, fmt::format("series {}", series),
                          std::sqrt(sampling_.unit()) * share_.mixing().gain() * share_.unit());
  };
  const bool squares = penalises_squares();
  {
    CgSense cg(*toeplitz_, maps_, run.ranks, equations.right_side, equations.data_squared,
               squares ? lambda_ : suggested_->squares, image);
    // FISTA is slow to bring out detail where the centre of k-space is crowded, so CG goes first.
    constexpr Index starting_steps = 30;
    History history = squares ? with_checkpoints(cg.method(), "CG-SENSE")
                              : iterate(cg.method(), image.device(), starting_steps);
    cg.gather_image();
    if (squares) return history;
  }
  const std::unique_ptr<Penalty> penalty = method_.method().penalty(space_of(image), method_);
  Fista method(equations, *penalty, lambda_, as_floats(image));
  return with_checkpoints(method, "FISTA");
}

}  // namespace ff::mri
