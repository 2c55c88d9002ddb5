// A volume's line integrals [view, row, column], in passes of views.
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/tomo/geometry/deform_settings.hpp"
#include "src/tomo/geometry/geometry_settings.hpp"
#include "src/tomo/partition.hpp"
#include "src/tomo/sum_settings.hpp"

namespace ff::tomo {

struct ProjectSettings {
  Shape detector;  ///< rows and columns; by default it sees the whole volume
  std::optional<Index> views;
  AngleSettings angles;
  GeometrySettings geometry;
  DeformSettings deform;
  bool matched = false;
  SumSettings sum;
  std::string axes;  ///< the axis order of sum.earlier
  ComputeSettings compute;

  void declare(Options& options);
};

struct ProjectPlan {
  ProjectSettings settings;  ///< with the defaults filled in
  Source volume;
  std::vector<double> degrees;  ///< empty where vectors give the views
  ScanGeometry geometry;
  ProjectorSettings kernels;
  Partition partition;

  [[nodiscard]] Shape shape() const { return geometry.used.projections(); }
};

/// Checks how the views are given. Empty where vectors give them.
std::vector<double> degrees_to_project(const Log& log, const ProjectSettings& settings);

/// Collective, as is the next.
ProjectPlan plan_projection(const Run& run, const Source& volume, ProjectSettings settings);

void project(const Run& run, const ProjectPlan& plan, ArraySink& projections);

}  // namespace ff::tomo
