// Projectors for any geometry: parallel or diverging rays, in any direction, through a sample that
// may deform. It cuts its arrays into blocks that suit the device, so their size has no limit here.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "kernels/tomo/precision.hpp"
#include "kernels/tomo/ray/ray_views.hpp"
#include "kernels/tomo/workspace.hpp"

namespace ff::tomo {

/// Some views and rows of a scan, and a slab of its volume.
struct RayGeometry {
  Shape volume;  ///< the whole, z, y, x
  Range slices;
  Range rows;
  Index columns;
  std::vector<RayView> views;
  std::vector<DetectorMap> maps;
  float longest_side;  ///< of a voxel
  int pixel_samples;   ///< rays along each side of a pixel
  int voxel_samples;   ///< points along each side of a voxel
  bool matched;        ///< back-project with the transpose

  View<const Shift> field;  ///< [key, z, y, x] on the device, if any; it must outlive the projector
  View<const Shift> inverse_field;
  std::array<float, 3> largest_shift;  ///< x, y, z
};

class RayKernels;

class RayProjector {
 public:
  /// Gets the finished fraction of the work, from 0 to 1.
  using Progress = std::function<void(double)>;

  RayProjector(Device device, RayGeometry geometry, Precision precision, Workspace workspace);
  ~RayProjector();

  /// The memory that it holds once it has worked in these directions.
  static Index bytes(Device device, const RayGeometry& geometry, bool forward, bool back);

  /// Overwrites projections [view, row, column] from the slab [z, y, x].
  void forward(const View<const float>& slab, const View<float>& projections,
               const Progress& progress);

  /// Adds to the slab, and calls `finished` with each range of its slices as soon as all work on
  /// that range is queued. The ranges depend only on the slab's size.
  void add_back(const View<const float>& projections, const View<float>& slab,
                const Progress& progress, const std::function<void(Range)>& finished);

 private:
  /// Calls prepare(block, room) for each block of the slab, cast(pass) for each of its
  /// passes, and then finish(block).
  template <class T, class Prepare, class Cast, class Finish>
  void cast_through(const View<T>& slab, const Progress& progress, Prepare prepare, Cast cast,
                    Finish finish);

  void scatter(const View<const float>& projections, const View<float>& slab,
               const Progress& progress);
  void gather(const View<const float>& projections, const View<float>& slab,
              const Progress& progress, const std::function<void(Range)>& finished);

  Device device_;
  RayGeometry geometry_;
  Array<RayView> views_;
  Array<DetectorMap> maps_;
  std::array<Array<int>, 3> numbers_;  ///< of the views with each main axis
  Workspace workspace_;
  std::unique_ptr<RayKernels> kernels_;
};

}  // namespace ff::tomo
