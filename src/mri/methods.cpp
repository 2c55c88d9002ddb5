#include "src/mri/methods.hpp"

#include "src/mri/cg_sense.hpp"
#include "src/solve/fista.hpp"

namespace ff::mri {
namespace {

/// Penalties add over the sets of maps.
std::vector<int> spatial_axes(const Space& images) {
  const int first = static_cast<int>(images.shape.size()) - 3;
  return {first, first + 1, first + 2};
}

std::unique_ptr<Penalty> wavelet_penalty(const Space& images, const MethodSettings& settings) {
  return std::make_unique<WaveletSparsity>(
      images, WaveletSparsity::Settings{spatial_axes(images), *settings.shifts,
                                        static_cast<std::uint64_t>(settings.seed)});
}

std::unique_ptr<Penalty> total_variation_penalty(const Space& images, const MethodSettings&) {
  return std::make_unique<TotalVariation>(images,
                                          TotalVariation::Settings{.axes = spatial_axes(images)});
}

}  // namespace

// FISTA starts from CG's image, so a penalised method needs the arrays of whichever takes more.
const std::vector<Method>& methods() {
  static const std::vector<Method> table{
      {.name = "gridding"},
      {.name = "cg", .iterations = 100, .arrays = CgSense::arrays},
      {.name = "wavelet",
       .iterations = 200,
       .shifts = true,
       .arrays = std::max(CgSense::arrays, Fista::arrays),
       .lambda_per_noise = 0.9,
       .penalty = wavelet_penalty},
      {.name = "tv",
       .iterations = 200,
       .arrays = std::max(CgSense::arrays, Fista::arrays + TotalVariation::arrays(3)),
       .lambda_per_noise = 0.45,
       .penalty = total_variation_penalty}};
  return table;
}

void MethodSettings::declare(Options& options) {
  options.heading("Method");
  options.add("method", name, "The method; cg is CG-SENSE, and wavelet is L1-wavelet")
      .one_of(names_in(methods()));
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

void MethodSettings::complete() {
  refuse_idle({{"iterations", iterations && !iterates()},
               {"lambda", lambda && !iterates()},
               {"lambda-relative", lambda_relative && !iterates()},
               {"shifts", shifts && !method().shifts}},
              "on " + name, "use another --method");
  refuse_rivals({{"lambda", lambda.has_value()}, {"lambda-relative", lambda_relative.has_value()}},
                "the penalty's weight");
  if (iterates()) iterations = iterations.value_or(method().iterations);
  if (method().shifts) shifts = shifts.value_or(true);
}

}  // namespace ff::mri
