// One rank's part of a method: what it holds, and how it makes a slab from its share of the
// projections.
#pragma once

#include "src/solve/checkpointed_method.hpp"
#include "src/tomo/methods.hpp"
#include "src/tomo/volume_settings.hpp"

namespace ff::tomo {

/// Returns what a rank must hold for a method, whose settings must be complete. Also checks the
/// start and the masks against the geometry, and warns if the views do not suit the method.
Footprint footprint_of(const Run& run, MethodSettings& method, VolumeSettings& settings,
                       const ScanInput& input, const Geometry& geometry);

/// All calls are collective.
class SlabSolver {
 public:
  /// The run and the grid must outlive this. `degrees` are the views' angles, if they have any.
  SlabSolver(const Run& run, MethodSettings settings, std::vector<double> degrees,
             ProjectorSettings kernels, const RankGrid& grid)
      : run_(run),
        settings_(std::move(settings)),
        degrees_(std::move(degrees)),
        kernels_(kernels),
        grid_(grid) {}

  /// The settings, with what the method has inferred so far, such as lambda.
  [[nodiscard]] const MethodSettings& settings() const { return settings_; }

  /// Runs an iterative method, and masks, weighs and reorders `projections` in place. `section`
  /// names this solve in checkpoints.
  History iterate(const Geometry& geometry, const Shares& shares, const View<float>& projections,
                  const View<float>& piece, const std::string& section, const Show& show);

  /// Runs any method, direct or iterative, on a share that fits in memory, and then calls `finish`.
  void make(const Geometry& geometry, const Shares& shares, Array<float> projections,
            const View<float>& piece);

  /// What follows every method: the circular mask, if it is asked for.
  void finish(const Geometry& geometry, Range slices, const View<float>& values) const;

 private:
  /// Reads a box of a mask as 0 and 1; with no source, returns an array that is not given().
  /// `whole` says that the ranks' boxes make up the whole mask.
  [[nodiscard]] Array<float> load_mask(const Source& source, const Box& box,
                                       const Communicator& holders, bool whole) const;

  /// The mask, which may be absent, times the roots of the settings' weights over their mean.
  [[nodiscard]] Array<float> weighted(Array<float> mask, const View<const float>& projections,
                                      const Box& box, const Communicator& holders) const;

  const Run& run_;
  MethodSettings settings_;
  std::vector<double> degrees_;
  ProjectorSettings kernels_;
  const RankGrid& grid_;
};

}  // namespace ff::tomo
