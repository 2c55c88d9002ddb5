// The arrays that describe a deforming sample.
#pragma once

#include "src/core/options.hpp"
#include "src/core/run.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

struct DeformSettings {
  std::vector<Source> fields;    ///< as for read_fields; none for a rigid sample
  std::vector<Source> inverses;  ///< by default they are computed
  Source times;                  ///< of each view; by default in even steps

  /// Reads and checks the fields for a geometry's volume and views. Null for a rigid sample.
  [[nodiscard]] std::shared_ptr<const Deformation> load(const Run& run, const Geometry& geometry,
                                                        bool needs_inverse) const;
};

}  // namespace ff::tomo
