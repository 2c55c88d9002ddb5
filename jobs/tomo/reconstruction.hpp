// Runs the chosen method.
#pragma once

#include "jobs/tomo/method_settings.hpp"
#include "jobs/tomo/streaming.hpp"
#include "jobs/tomo/volume_job.hpp"

namespace ff::jobs {

class Reconstruction {
 public:
  /// Opens the start volume and the masks, and warns where the views do not suit the method. Its
  /// settings are complete, and must outlive this.
  Reconstruction(const Context& context, MethodSettings& method, VolumeSettings& settings,
                 const ScanInput& input, const tomo::Geometry& geometry);

  [[nodiscard]] const Footprint& footprint() const { return footprint_; }

  /// Makes the volume of that geometry. Collective.
  [[nodiscard]] History run(const tomo::Geometry& geometry, const Partition& partition,
                            Hdf5Sink& result) const;

  /// Makes one share's slab at once, also about another centre. Collective.
  void run(const tomo::Geometry& geometry, const RankGrid& grid, const tomo::Share& share,
           Array<float> projections, const View<float>& slab) const;

 private:
  void check_coverage(const tomo::Coverage& coverage, const tomo::Geometry& geometry) const;
  void mask(const tomo::Geometry& geometry, Range slices, const View<float>& values) const;
  [[nodiscard]] History solve(const tomo::Geometry& geometry, const RankGrid& grid,
                              const tomo::Share& share, const View<const float>& projections,
                              const View<float>& volume, const std::string& section) const;

  const Context& context_;
  MethodSettings& method_;
  const ScanInput& input_;
  Footprint footprint_;
  io::Source start_;  ///< these three are null where not given
  io::Source volume_mask_;
  io::Source projection_mask_;
};

}  // namespace ff::jobs
