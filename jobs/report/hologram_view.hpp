#pragma once

#include "jobs/report/figure.hpp"
#include "src/core/run.hpp"

namespace ff::jobs {

/// What a result of `holo make` displays, as `holo view` computes it on this rank alone. To keep a
/// report quick, a large hologram gets only its middle depth, and a very large one nothing.
class HologramView {
 public:
  HologramView(const Run& run, const Path& result);

  /// It is valid while this lives.
  [[nodiscard]] const std::optional<Pictured>& pictured() const { return pictured_; }

 private:
  Array<float> light_;
  std::optional<Pictured> pictured_;
};

}  // namespace ff::jobs
