#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "kernels/tomo/ray/ray_projector.hpp"
#include "src/solve/linear_operator.hpp"
#include "src/tomo/decomposition.hpp"
#include "src/tomo/geometry/about_z.hpp"

namespace ff::tomo {

/// What a device takes at once of vectors that lie on the host; see StagedProjector.
struct Staging {
  Index slices;
  Index views;
};

struct ProjectorSettings {
  Device device = Device::cpu;
  BackProjection back = BackProjection::voxel_driven;
  Precision precision = Precision::fast;
  std::optional<Staging> staging{};  ///< only a SpreadProjector heeds it

  /// Where an iterative method's vectors lie.
  [[nodiscard]] Device vectors() const { return staging ? Device::cpu : device; }
};

/// Grows a buffer to at least that many values.
void make_room(Array<float>& buffer, Index values, Device device);

class SlabProjector : public LinearOperator<float> {
 public:
  /// As `adjoint`, but it adds to the volume. The scan must not be about z.
  virtual void add_adjoint(const View<const float>& projections, const View<float>& volume) = 0;

 protected:
  using LinearOperator::LinearOperator;
};

/// Maps a slab of the volume [z, y, x] to a range of views and rows [view, row, column], by the
/// slice projector if is_about_z, and otherwise by the ray projector.
///
/// The adjoint is summed over the ranks with the same slab (the grid's row), and each finished
/// range of slices is reduced while the next is computed. If the share is `partial`, projections
/// are summed over the ranks with the same views (the grid's column).
class Projector final : public SlabProjector {
 public:
  /// It shares its working memory and any fields with a `sibling`, which has the same geometry and
  /// is never called at the same time.
  Projector(const Geometry& geometry, const Share& share, const RankGrid& grid,
            ProjectorSettings settings, const Projector* sibling = nullptr);

  /// The memory that it holds for a task.
  static Index bytes(const Geometry& geometry, const Share& share, ProjectorSettings settings,
                     Task task);

  /// The same for siblings that iterate on a share's views in chunks of that many.
  static Index bytes_in_chunks(const Geometry& geometry, const Share& share, Index views,
                               ProjectorSettings settings);

  void add_adjoint(const View<const float>& projections, const View<float>& volume) override;

  /// Makes later calls, forward and adjoint, report the fraction of their work that is queued.
  void watch(std::function<void(double)> on_progress) { on_progress_ = std::move(on_progress); }

 private:
  void do_forward(const View<const float>& volume, const View<float>& projections) override;
  void do_adjoint(const View<const float>& projections, const View<float>& volume) override;
  void report(double done) const;

  Communicator same_slab_;
  std::optional<Communicator> same_views_;  ///< for partial projections
  PlaneBlend slices_to_row_{};
  PlaneBlend rows_to_slice_{};
  std::unique_ptr<SliceProjector> by_slices_;  ///< null too where the share has no views
  Workspace workspace_;
  std::shared_ptr<const std::array<Array<Shift>, 2>> fields_;  ///< the field and its inverse
  std::unique_ptr<RayProjector> by_rays_;
  std::function<void(double)> on_progress_;
};

}  // namespace ff::tomo
