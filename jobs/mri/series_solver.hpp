// The reconstruction methods: their options, and one series from its samples to its image.
#pragma once

#include "jobs/mri/coil_share.hpp"
#include "jobs/mri/sampling.hpp"
#include "src/mri/lambda.hpp"
#include "src/solve/iteration.hpp"

namespace ff::jobs {

enum class MriMethod : std::uint8_t { gridding, cg, wavelet, tv };

struct MriMethodSettings {
  MriMethod method = MriMethod::cg;
  std::optional<Index> iterations;
  std::optional<double> lambda;
  std::optional<double> lambda_relative;
  std::optional<bool> shifts;

  void declare(Options& options);

  /// Fills in the defaults. Throws InputError on an option that the method does not have.
  void complete();

  [[nodiscard]] bool iterates() const { return method != MriMethod::gridding; }
};

struct SeriesResult {
  History history;
  double lambda = 0;
  double unit = 1;  ///< of the image
};

class SeriesSolver {
 public:
  SeriesSolver(const MriMethodSettings& method, const NufftSettings& kernel, const MriInput& input,
               Sampling& sampling, CoilShare& share, std::uint64_t seed);

  /// On the device, without the sampling, the share, the maps and the image.
  [[nodiscard]] Index bytes(int coil_batch) const;

  /// Begins a slice, whose maps are in that unit.
  void use_maps(const View<const Complex>& maps, double unit);

  /// The series of a slice take their lambda from the one that is solved first, so that they stay
  /// comparable. Collective.
  SeriesResult solve(const Context& context, Index series, int coil_batch,
                     const View<Complex>& image);

  /// The slice's lambdas, if they are known yet.
  void visit(State& state);

  /// Gives back the memory of its plans.
  void forget_plans();

 private:
  /// lambda as the user sees it, over lambda for the scaled samples and maps.
  [[nodiscard]] double lambda_unit() const;
  [[nodiscard]] double choose_lambda(const mri::SenseProblem& problem) const;
  History iterate_on(const Context& context, Index series, const NormalEquations& equations,
                     const View<Complex>& image) const;

  const MriMethodSettings& method_;
  const NufftSettings& nufft_;
  const MriInput& input_;
  Sampling& sampling_;
  CoilShare& share_;
  std::uint64_t seed_;
  std::optional<mri::Nufft> transform_;
  std::optional<mri::Toeplitz> toeplitz_;
  View<const Complex> maps_;
  double map_unit_ = 1;
  std::optional<mri::Lambdas> suggested_;
  double lambda_ = 0;
};

}  // namespace ff::jobs
