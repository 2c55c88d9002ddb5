// Tomography's methods, and their settings.
#pragma once

#include "src/core/options.hpp"
#include "src/solve/iteration.hpp"
#include "src/solve/subsets.hpp"
#include "src/tomo/fbp.hpp"

namespace ff::tomo {

struct MethodSettings;

/// What an iterative method is made from: one rank's share of a pass.
struct SlabProblem {
  Subsets subsets;                ///< of the projector, between the masks
  View<const float> projections;  ///< times their mask
  View<float> volume;             ///< holds the start
  const Geometry& geometry;
  /// Complete, except for what the method infers from the data and stores here.
  MethodSettings& settings;
  const Log& log;
  View<const float> volume_mask{};
  View<const float> projection_mask{};  ///< times the roots of any weights
};

/// An entry of the table of methods.
struct Method {
  std::string name;
  Task task = Task::backproject;
  Texts options;  ///< the method-specific options that it takes
  void (*fill_defaults)(MethodSettings&);

  /// Makes the iterative method. Null for filtered back-projection.
  std::unique_ptr<IterativeMethod> (*make)(const SlabProblem&) = nullptr;

  int domain_arrays = 0;  ///< how many arrays of the volume's size it allocates
  int range_arrays = 0;   ///< and how many of the projections' size
  bool streams = false;   ///< whether it may iterate pass by pass, if slices share no rays
};

const std::vector<Method>& methods();

struct MethodSettings {
  std::string name;  ///< empty to let the geometry choose
  std::optional<Filter> filter;
  std::optional<bool> parker;
  std::optional<double> pad;
  std::optional<bool> offset_scan;
  bool circular_mask = false;
  std::optional<Index> iterations;
  std::optional<double> relaxation;
  std::optional<double> lambda;
  std::optional<double> lambda_relative;
  std::optional<double> lower;
  std::optional<double> upper;
  std::optional<bool> matched;
  std::optional<Index> subsets;
  std::optional<bool> momentum;
  std::string weights;  ///< "transmission", or the name of `pixel_weights`

  Source start;        ///< [z, y, x]
  Source volume_mask;  ///< voxels where it is 0 keep their start value
  /// Pixels where it is 0 are ignored. It has the axis order in which the scan is stored.
  Source projection_mask;
  Source pixel_weights;  ///< likewise

  void declare(Options& options);

  /// Chooses a method that suits the geometry, unless one is named. Refuses options that the method
  /// would ignore, and fills in its defaults. Messages call the geometry `source`.
  void complete(const Log& log, const Geometry& geometry, const std::string& source);

  [[nodiscard]] const Method& method() const { return entry_in(methods(), "method", name); }
  [[nodiscard]] bool direct() const { return method().make == nullptr; }
  [[nodiscard]] bool weighs_by_transmission() const {
    return lower_case(weights) == "transmission";
  }
  [[nodiscard]] bool is_offset() const { return offset_scan.value_or(false); }
  [[nodiscard]] BackProjection back_projection() const;
  [[nodiscard]] Bounds bounds() const;

  /// The weights and the filter of a direct method.
  [[nodiscard]] Fbp fbp(const Geometry& geometry) const;

 private:
  void choose(const Log& log, const Geometry& geometry, const std::string& source);
  void refuse_other_methods_options() const;
};

}  // namespace ff::tomo
