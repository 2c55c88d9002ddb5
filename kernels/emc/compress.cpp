#include "kernels/emc/compress.hpp"

#include "kernels/core/device.hpp"
#include "kernels/core/elementwise.hpp"
#include "kernels/core/rows.hpp"

namespace ff::emc {

Index merge_copies(Device device, Index voxels) {
  constexpr Index most_voxels = Index{1} << 28;  // 2 GB
  return device == Device::cpu ? std::clamp<Index>(most_voxels / voxels, 1, cpu_threads()) : 1;
}

void compress(const Compression& c, const View<Merged>& merged) {
  const loops::Compress all{c.grid,
                            c.pooling,
                            c.pixels.data(),
                            static_cast<int>(c.pixels.size()),
                            c.states.data(),
                            c.symmetry.data(),
                            static_cast<int>(c.symmetry.size()),
                            c.sums.data(),
                            c.sums.extent(1),
                            c.evidence.data(),
                            c.evidence.extent(0),
                            c.evidence.extent(1),
                            merged.data()};
  if (merged.device() != Device::cpu) return for_each_row(merged.device(), c.states.size(), all);
  const Index copies = merged.extent(0);
  for_each(Cpu{}, copies, [&](Index copy) {
    loops::Compress own = all;
    own.merged += copy * merged.extent(1);
    for (Index state = copy; state < c.states.size(); state += copies) own(state, TeamOfOne{});
  });
}

void fold_copies(const View<Merged>& merged) {
  const Index voxels = merged.extent(1);
  Merged* const first = merged.data();
  for (Index copy = 1; copy < merged.extent(0); ++copy) {
    for_each(Cpu{}, voxels, [&](Index i) {
      const Merged other = first[copy * voxels + i];
      loops::Compress::add(first[i], other.value, other.weight);
    });
  }
}

double divide(ModelGrid grid, bool friedel, const View<const Merged>& merged,
              const View<float>& model) {
  return sum_over(model.device(), model.size(),
                  loops::Divide{grid, friedel, merged.data(), model.data()});
}

double advance(const View<const float>& next, float gain, float alpha, const View<float>& model) {
  return sum_over(model.device(), model.size(),
                  loops::Advance{next.data(), gain, alpha, model.data()});
}

}  // namespace ff::emc
