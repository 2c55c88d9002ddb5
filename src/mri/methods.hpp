// MRI's methods, and their settings.
#pragma once

#include <memory>

#include "src/core/options.hpp"
#include "src/solve/penalties.hpp"

namespace ff::mri {

struct MethodSettings;

/// FISTA is slow to bring out detail where the centre of k-space is crowded, so CG goes first.
constexpr Index starting_steps = 30;

/// An entry of the table of methods.
struct Method {
  std::string name;
  Index iterations = 0;       ///< the default count; 0 for gridding, which does not iterate
  bool shifts = false;        ///< whether it takes the option of random shifts
  bool blocks = false;        ///< whether it takes their size
  bool joins_frames = false;  ///< its penalty couples frames, or else a basis's terms
  int arrays = 0;             ///< how many arrays of the image's size it allocates

  double lambda_per_noise = 0;  ///< the default lambda of a penalty, as simulations favour it
  double ridge = 0;             ///< the default weight of |x|^2 / 2, over the largest eigenvalue

  /// Makes the penalty R of |A x - y|^2 / 2 + lambda R(x), which FISTA minimises, for images
  /// [frame, set, z, y, x]. Null for gridding, and for R = |x|^2 / 2, which conjugate gradients
  /// solve.
  std::unique_ptr<Penalty> (*penalty)(const Space& images, const MethodSettings&) = nullptr;
};

const std::vector<Method>& methods();

/// The penalty of the method tv.
std::unique_ptr<Penalty> spatial_variation(const Space& images, const MethodSettings&);

inline Shape frames_shape(Index frames, Index sets, const Shape& image) {
  return {frames, sets, image[0], image[1], image[2]};
}

struct MethodSettings {
  std::string name = "cg";
  std::optional<Index> iterations;
  std::optional<double> lambda;
  std::optional<double> lambda_relative;
  std::optional<double> lambda_space;
  std::optional<double> ridge;
  std::optional<bool> cyclic;
  std::optional<Index> block;
  std::optional<bool> shifts;
  Index seed = 0;  ///< of the shifts

  void declare(Options& options);

  /// Fills in the defaults, apart from `cyclic`. Throws InputError on an option that the method
  /// does not have, or has only without a basis.
  void complete(bool has_basis);

  [[nodiscard]] const Method& method() const { return entry_in(methods(), "method", name); }
  [[nodiscard]] bool iterates() const { return method().iterations > 0; }
  [[nodiscard]] bool has_ends() const { return method().joins_frames && !method().blocks; }

  /// The default lambda over the noise's deviation in A^H y, for that many frames of an image.
  [[nodiscard]] double lambda_per_noise(Index frames, const Shape& image) const;

  /// What the method allocates for a frame [set, z, y, x].
  [[nodiscard]] Index bytes_per_frame(const Shape& frame) const;
};

}  // namespace ff::mri
