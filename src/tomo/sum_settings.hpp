#pragma once

#include "src/core/arrays/array_source.hpp"
#include "src/core/options.hpp"
#include "src/core/run.hpp"

namespace ff::tomo {

/// For `project` and `backproject`, whose result is `earlier` + scale x what they compute.
struct SumSettings {
  double scale = 1;
  Source earlier;  ///< of the result's shape, if any

  void declare(Options& options);

  /// Sets values = earlier + scale x values on a box of the result. `holders` are as for
  /// load_finite. Collective.
  void apply(const Run& run, const Box& box, const Communicator& holders,
             const View<float>& values) const;
};

}  // namespace ff::tomo
