#include "jobs/mri/series_solver.hpp"

#include "jobs/iterations.hpp"
#include "kernels/mri/coils/coil_maps.hpp"
#include "kernels/mri/nufft/sample_weights.hpp"
#include "src/solve/cg.hpp"
#include "src/solve/fista.hpp"
#include "src/solve/split_normal.hpp"

namespace ff::jobs {
namespace {

Choices<MriMethod> mri_methods() {
  return {{"gridding", MriMethod::gridding},
          {"cg", MriMethod::cg},
          {"wavelet", MriMethod::wavelet},
          {"tv", MriMethod::tv}};
}

double largest_magnitude(const View<const Complex>& image) {
  float largest = 0;
  for (const Complex value : download(image)) largest = std::max(largest, std::abs(value));
  return largest;
}

}  // namespace

void MriMethodSettings::declare(Options& options) {
  options.heading("Method");
  options.add("method", method, mri_methods(),
              "The method; cg is CG-SENSE, and wavelet is L1-wavelet");
  options
      .add("iterations", iterations, "Steps to take at most (default: 100 for cg, otherwise 200)")
      .within(1, 1e7);
  options.add("lambda", lambda, "The penalty's weight (default: from the noise)").within(0, 1e300);
  options
      .add("lambda-relative", lambda_relative,
           "The same, over the largest eigenvalue of A^H A for cg, and otherwise over max |A^H y|")
      .within(0, 1e3);
  options.add("shifts", shifts, "Move the wavelets at random in each step (default: on)");
}

void MriMethodSettings::complete() {
  refuse_idle({{"iterations", iterations && !iterates()},
               {"lambda", lambda && !iterates()},
               {"lambda-relative", lambda_relative && !iterates()},
               {"shifts", shifts && method != MriMethod::wavelet}},
              "on " + name_of(method, mri_methods()), "use another --method");
  refuse_rivals({{"lambda", lambda.has_value()}, {"lambda-relative", lambda_relative.has_value()}},
                "the penalty's weight");
  if (iterates()) iterations = iterations.value_or(method == MriMethod::cg ? 100 : 200);
  if (method == MriMethod::wavelet) shifts = shifts.value_or(true);
}

SeriesSolver::SeriesSolver(const MriMethodSettings& method, const NufftSettings& kernel,
                           const MriInput& input, Sampling& sampling, CoilShare& share,
                           std::uint64_t seed)
    : method_(method),
      nufft_(kernel),
      input_(input),
      sampling_(sampling),
      share_(share),
      seed_(seed) {}

Index SeriesSolver::bytes(int coil_batch) const {
  const Shape& shape = input_.geometry.solved;
  const Index samples = input_.scan.most_samples();
  const Index image = element_count(shape) * Index{sizeof(Complex)};
  const Index gridding =
      mri::Nufft::bytes(nufft_.grid(shape, samples), samples, coil_batch) + image;
  if (!method_.iterates()) return gridding;
  const int arrays = method_.method == MriMethod::tv ? Fista::arrays + TotalVariation::arrays
                                                     : SplitNormal::arrays + (Cg::arrays + 1) / 2;
  return gridding + mri::Toeplitz::bytes(nufft_.normal_grid(shape, samples), samples, coil_batch) +
         arrays * image;
}

void SeriesSolver::forget_plans() {
  transform_.reset();
  toeplitz_.reset();
}

void SeriesSolver::use_maps(const View<const Complex>& maps, double unit) {
  maps_ = maps;
  map_unit_ = unit * input_.geometry.pad_gain;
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

SeriesResult SeriesSolver::solve(const Context& context, Index series, int coil_batch,
                                 const View<Complex>& image) {
  const Shape& shape = image.shape();
  const View<const Complex> samples = share_.samples(series);
  sampling_.select(series, [&] { forget_plans(); });
  if (!transform_) {
    transform_.emplace(nufft_.grid(shape, samples.extent(1)), sampling_.trajectory(), coil_batch);
    if (method_.iterates()) {
      toeplitz_.emplace(nufft_.normal_grid(shape, samples.extent(1)), sampling_.trajectory(),
                        sampling_.weights(), coil_batch);
    }
  }
  transform_->adjoint(samples, sampling_.weights(), maps_, image);
  context.world.allreduce(image);
  if (!method_.iterates()) {
    const Array<float> power = mri::total_coil_power(maps_, context.world);
    invert_above(std::numeric_limits<float>::min(), 1, power);
    nufft::scale_voxels(power, image);
    return {{}, 0, sampling_.unit() * share_.unit() / map_unit_};
  }

  const Array<Complex> right_side(shape, image.device());
  copy(image, right_side);
  mri::CoilNormal normal(*toeplitz_, maps_, shape, image.device(), context.world);
  if (!suggested_) {
    const mri::SenseProblem problem{
        sampling_.on_host(), sampling_.weights(), samples, maps_, right_side, normal};
    // The estimate can take 30 steps of its own. The other methods also start from it.
    const bool given =
        method_.method == MriMethod::cg && (method_.lambda || method_.lambda_relative);
    suggested_ = given ? mri::Lambdas{0, 0} : estimate_lambdas(problem, context.world);
    lambda_ = choose_lambda(problem);
  }
  if (!method_.lambda) context.console.note("lambda: {:.4g}", lambda_ * lambda_unit());
  const double energy =
      context.world.allreduce(nufft::weighted_energy(samples, sampling_.weights()));
  return {iterate_on(context, series, {normal, as_floats(right_side), energy}, image),
          lambda_ * lambda_unit(), share_.unit() / map_unit_};
}

double SeriesSolver::lambda_unit() const {
  return sampling_.unit() * std::pow(share_.mixing().gain(), 2) * map_unit_ *
         (method_.method == MriMethod::cg ? map_unit_ : share_.unit());
}

double SeriesSolver::choose_lambda(const mri::SenseProblem& problem) const {
  const bool squares = method_.method == MriMethod::cg;
  if (method_.lambda) {
    constexpr double overwhelming = 1e20;  // gives zeros, without overflowing float32
    return std::min(*method_.lambda / lambda_unit(), overwhelming);
  }
  if (!method_.lambda_relative) return squares ? suggested_->squares : suggested_->sparsity;
  return *method_.lambda_relative *
         (squares ? largest_eigenvalue(problem.normal) : largest_magnitude(problem.right_side));
}

History SeriesSolver::iterate_on(const Context& context, Index series,
                                 const NormalEquations& equations,
                                 const View<Complex>& image) const {
  const auto run = [&](IterativeMethod& method, const std::string& name) {
    return run_iterations(context, method, name, *method_.iterations,
                          fmt::format("series {}", series),
                          std::sqrt(sampling_.unit()) * share_.mixing().gain() * share_.unit());
  };
  const bool squares = method_.method == MriMethod::cg;
  {
    mri::CoilNormal own_coils(*toeplitz_, maps_, image.shape(), image.device(),
                              Communicator::self());
    SplitNormal normal(own_coils, context.world);
    Cg cg({normal, normal.piece_of(equations.right_side), equations.data_squared},
          squares ? lambda_ : suggested_->squares, normal.piece_of(as_floats(image)));
    // FISTA is slow to bring out detail where the centre of k-space is crowded, so CG goes first.
    constexpr Index starting_steps = 30;
    History history = squares ? run(cg, "CG-SENSE") : iterate(cg, image.device(), starting_steps);
    normal.complete(as_floats(image));
    if (squares) return history;
  }
  const Voxels voxels{{image.extent(0), image.extent(1), image.extent(2)}, 2};
  std::unique_ptr<Penalty> penalty;
  if (method_.method == MriMethod::tv) {
    penalty = std::make_unique<TotalVariation>(voxels, image.device());
  } else {
    penalty = std::make_unique<WaveletSparsity>(voxels, *method_.shifts, seed_);
  }
  Fista method(equations, *penalty, lambda_, as_floats(image));
  return run(method, "FISTA");
}

}  // namespace ff::jobs
