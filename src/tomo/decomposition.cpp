#include "src/tomo/decomposition.hpp"

#include "src/tomo/about_z.hpp"
#include "src/tomo/ray_geometry.hpp"

namespace ff::tomo {
namespace {

/// Thinner slabs leave the kernels' vectors partly empty.
constexpr Index least_slab = 16;

/// Empty where slabs can be had.
std::string obstacle_to_slabs(const Geometry& geometry, Task task) {
  if (task == Task::couple)
    return "cuts the slices apart, and total variation ties them together.\nUse --split angles.";
  if (task != Task::iterate) return "";
  if (!is_about_z(geometry))
    return "needs every ray to stay in one slice for SIRT and CGLS.\nUse --split angles.";
  if (RowMap(geometry).aligned()) return "";
  return "needs every detector row to lie on one slice, and here rows lie between slices.\nUse "
         "--split angles, or voxels as high as pixels and a slice count that is odd or even as the "
         "row count is.";
}

int slab_count(const Geometry& geometry, Task task, Split split, Index planes, int ranks) {
  const std::string obstacle = obstacle_to_slabs(geometry, task);
  if (split == Split::slabs && !obstacle.empty() && ranks > 1)
    throw InputError("--split slabs " + obstacle);
  if (split == Split::slabs) return ranks;
  if (split == Split::angles || !obstacle.empty() || !is_about_z(geometry)) return 1;
  int slabs = ranks;
  while (slabs > 1 && (ranks % slabs != 0 || planes / slabs < least_slab)) --slabs;
  return slabs;
}

Share slab_share(const Geometry& geometry, Task task, Range slab) {
  if (task == Task::project) {
    return {{},
            slab,
            is_about_z(geometry) ? RowMap(geometry).slices_touching(slab)
                                 : Range{0, geometry.volume[0]}};
  }
  Share share{{}, rows_touching(geometry, slab), slab};
  // Earlier slabs hold one end of its rows.
  const Range earlier = rows_touching(geometry, {0, slab.begin});
  Range& fresh = share.new_rows;
  if (earlier.begin <= fresh.begin) {
    fresh.begin = std::min(std::max(fresh.begin, earlier.end), fresh.end);
  } else {
    fresh.end = std::min(fresh.end, earlier.begin);
  }
  return share;
}

}  // namespace

Range rows_touching(const Geometry& geometry, Range slices) {
  if (slices.empty()) return {};
  return is_about_z(geometry) ? RowMap(geometry).rows_touching(slices)
                              : rows_in_shadow(geometry, slices);
}

Decomposition::Decomposition(const Geometry& geometry, Task task, Split split, int ranks) {
  const Index planes = task == Task::project ? geometry.rows : geometry.volume[0];
  const int slabs = slab_count(geometry, task, split, planes, ranks);
  grid_ = {slabs, ranks / slabs};
  for (int slab = 0; slab < slabs; ++slab) {
    Share share = slab_share(geometry, task, share_of({0, planes}, slabs, slab));
    for (int part = 0; part < grid_.columns; ++part) {
      share.views = share_of({0, std::ssize(geometry.views)}, grid_.columns, part);
      shares_.push_back(share);
    }
  }
}

}  // namespace ff::tomo
