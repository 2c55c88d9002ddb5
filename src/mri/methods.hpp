// MRI's methods, and their settings.
#pragma once

#include <memory>

#include "src/core/options.hpp"
#include "src/solve/penalties.hpp"

namespace ff::mri {

struct MethodSettings;

/// An entry of the table of methods.
struct Method {
  std::string name;
  Index iterations = 0;  ///< the default count; 0 for gridding, which does not iterate
  bool shifts = false;   ///< whether it takes the option of random wavelet shifts
  int arrays = 0;        ///< how many arrays of the image's size it allocates

  double lambda_per_noise = 0;  ///< the default lambda of a penalty, as simulations favour it

  /// Makes the penalty R of |A x - y|^2 / 2 + lambda R(x), which FISTA minimises. Null for
  /// gridding, and for R = |x|^2 / 2, which conjugate gradients solve.
  std::unique_ptr<Penalty> (*penalty)(const Space& images, const MethodSettings&) = nullptr;
};

const std::vector<Method>& methods();

struct MethodSettings {
  std::string name = "cg";
  std::optional<Index> iterations;
  std::optional<double> lambda;
  std::optional<double> lambda_relative;
  std::optional<bool> shifts;
  Index seed = 0;  ///< of the shifts

  void declare(Options& options);

  /// Fills in the defaults. Throws InputError on an option that the method does not have.
  void complete();

  [[nodiscard]] const Method& method() const { return entry_in(methods(), "method", name); }
  [[nodiscard]] bool iterates() const { return method().iterations > 0; }
};

}  // namespace ff::mri
