// The options that describe a deforming sample.
#pragma once

#include "jobs/job.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::jobs {

struct DeformSettings {
  std::string field;
  std::string field_end;
  std::string inverse;
  std::string inverse_end;
  std::string times;

  void declare(Options& options);

  /// Reads and checks the fields for a geometry's volume and views. Null for a rigid sample.
  [[nodiscard]] std::shared_ptr<const tomo::Deformation> load(const Context& context,
                                                              const tomo::Geometry& geometry,
                                                              bool needs_inverse) const;
};

}  // namespace ff::jobs
