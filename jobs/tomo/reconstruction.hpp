// One run of the chosen method, from a rank's projections to its slab.
#pragma once

#include "jobs/tomo/method_settings.hpp"
#include "jobs/tomo/volume_job.hpp"
#include "src/solve/iteration.hpp"

namespace ff::jobs {

class Reconstruction {
 public:
  /// Opens the start volume and the masks, and warns where the views do not suit the method. Its
  /// settings are complete, and must outlive this.
  Reconstruction(const Context& context, MethodSettings& method, VolumeSettings& settings,
                 const ScanInput& input, const tomo::Geometry& geometry);

  [[nodiscard]] tomo::Task task() const;
  [[nodiscard]] const Footprint& footprint() const { return footprint_; }

  /// For that geometry, or the same about another centre. It overwrites both arrays. Collective.
  [[nodiscard]] History run(const tomo::Geometry& geometry, const Partition& partition,
                            const View<float>& projections, const View<float>& volume) const;

 private:
  void check_coverage(const tomo::Coverage& coverage, const tomo::Geometry& geometry) const;
  void filter_and_backproject(const tomo::Geometry& geometry, const Partition& partition,
                              const View<float>& projections, const View<float>& volume) const;
  [[nodiscard]] History solve(const tomo::Geometry& geometry, const Partition& partition,
                              const View<const float>& projections,
                              const View<float>& volume) const;

  const Context& context_;
  MethodSettings& method_;
  Footprint footprint_;
  io::Source start_;  ///< these three are null where not given
  io::Source volume_mask_;
  io::Source projection_mask_;
};

}  // namespace ff::jobs
