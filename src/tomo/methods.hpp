// Tomography's methods, and their settings.
#pragma once

#include "src/core/options.hpp"
#include "src/solve/iteration.hpp"
#include "src/solve/masked_operator.hpp"
#include "src/tomo/fbp.hpp"

namespace ff::tomo {

struct MethodSettings;

/// What an iterative method is made from: one rank's share of a pass.
struct SlabProblem {
  MaskedOperator& projector;
  View<const float> projections;  ///< 0 where they are masked
  View<float> volume;             ///< holds the start
  const Geometry& geometry;
  MethodSettings&
      settings;  ///< complete, but for what the method infers from the data and stores there
  const Log& log;
};

/// An entry of the table of methods.
struct Method {
  std::string name;
  Task task = Task::backproject;
  Texts options;  ///< that it takes, of those that not every method does
  void (*fill_defaults)(MethodSettings&);

  /// Null for filtered back-projection.
  std::unique_ptr<IterativeMethod> (*make)(const SlabProblem&) = nullptr;

  int domain_arrays = 0;  ///< that it allocates, of the volume's size
  int range_arrays = 0;   ///< and of the projections'
  bool streams = false;   ///< an iterative one may solve slices apart, where they share no rays
};

const std::vector<Method>& methods();

struct MethodSettings {
  std::string name;  ///< empty to let the geometry choose
  std::optional<Filter> filter;
  std::optional<bool> parker;
  std::optional<double> pad;
  bool offset_scan = false;
  bool circular_mask = false;
  std::optional<Index> iterations;
  std::optional<double> relaxation;
  std::optional<double> lambda;
  std::optional<double> lambda_relative;
  std::optional<double> lower;
  std::optional<double> upper;
  std::optional<bool> matched;

  Source start;        ///< [z, y, x]
  Source volume_mask;  ///< voxels where it is 0 keep their start value
  Source
      projection_mask;  ///< pixels where it is 0 are ignored; its axes are as the scan's are stored

  void declare(Options& options);

  /// Chooses a method that suits the geometry, which messages call `source`. Refuses options that
  /// the method would ignore, and fills in its defaults.
  void complete(const Log& log, const Geometry& geometry, const std::string& source);

  [[nodiscard]] const Method& method() const { return entry_in(methods(), "method", name); }
  [[nodiscard]] bool direct() const { return method().make == nullptr; }
  [[nodiscard]] BackProjection back_projection() const;
  [[nodiscard]] Bounds bounds() const;

  /// The weights and the filter of a direct method.
  [[nodiscard]] Fbp fbp(const Geometry& geometry) const;

 private:
  void choose(const Log& log, const Geometry& geometry, const std::string& source);
  void refuse_other_methods_options() const;
};

}  // namespace ff::tomo
