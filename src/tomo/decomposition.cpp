#include "src/tomo/decomposition.hpp"

#include "src/tomo/about_z.hpp"

namespace ff::tomo {
namespace {

/// Thinner slabs leave the kernels' vectors partly empty.
constexpr Index least_slab = 16;

int slab_count(Split split, Index planes, bool separable, int ranks) {
  if (split == Split::slabs && !separable && ranks > 1) {
    throw InputError(
        "--split slabs needs every detector row to lie on one slice, and here rows lie between "
        "slices.\nUse --split angles, or voxels as high as pixels and a slice count that is odd or "
        "even as the row count is.");
  }
  if (split == Split::slabs) return ranks;
  if (split == Split::angles || !separable) return 1;
  int slabs = ranks;
  while (slabs > 1 && (ranks % slabs != 0 || planes / slabs < least_slab)) --slabs;
  return slabs;
}

}  // namespace

Decomposition::Decomposition(const Geometry& geometry, Task task, Split split, int ranks) {
  const RowMap map(geometry);
  const Index planes = task == Task::project ? geometry.rows : geometry.volume[0];
  const int slabs = slab_count(split, planes, task != Task::iterate || map.aligned(), ranks);
  grid_ = {slabs, ranks / slabs};
  for (int rank = 0; rank < ranks; ++rank) {
    const Range views =
        share_of({0, std::ssize(geometry.views)}, grid_.columns, grid_.column_of(rank));
    const Range slab = share_of({0, planes}, slabs, grid_.row_of(rank));
    shares_.push_back(task == Task::project ? Share{views, slab, map.slices_touching(slab)}
                                            : Share{views, map.rows_touching(slab), slab});
    if (task == Task::project) continue;
    const Range rows = shares_.back().rows;
    const Range earlier = map.rows_touching({0, slab.begin});
    shares_.back().repeated_rows = {std::max(rows.begin, earlier.begin),
                                    std::min(rows.end, earlier.end)};
  }
}

}  // namespace ff::tomo
