#include "kernels/emc/patches.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/core/rows.hpp"

namespace ff::emc {

void pair_voxels(const float* model, const View<VoxelPair>& pairs) {
  for_each(pairs.device(), pairs.size(), loops::PairVoxel{model, pairs.size(), pairs.data()});
}

void PatchWork::expand(Range turns, double mean_total, const View<float>& slices,
                       const View<double>& totals) const {
  ensure(slices.size() >= turns.size() * good * patch_size &&
             totals.size() >= turns.size() * chunks() * patch_size,
         "the patches need room");
  for_each_row(device, turns.size() * chunks(),
               loops::ExpandPatch{*this, turns.begin, slices.data(), totals.data()});
  for_each(device, turns.size() * patch_size,
           loops::SetPatchTerms{*this, turns.begin, mean_total, totals.data()});
}

void PatchWork::multiply(Range some, Index first_turn, const View<const float>& slices) const {
  for_each_row(device, ceil_div(some.size(), loops::MultiplyPatch::together),
               loops::MultiplyPatch{*this, some.begin, some.end, first_turn, slices.data()});
}

void PatchUpdate::weigh(Index turns) const {
  for_each(work.device, turns * patch_size, loops::WeighPatch{*this});
}

void PatchUpdate::gather(const View<const int>& chosen, const View<Hypothesis>& hypotheses,
                         const View<Evidence>& totals, const View<float>& gains,
                         const View<float>& sums, const View<double>& signal_photons) const {
  zero_bytes(sums.data(), work.device, sums.bytes());
  for_each_row(
      work.device, chosen.size(),
      loops::GatherSlice{*this, chosen.data(), hypotheses.data(), totals.data(), gains.data(),
                         sums.data(), sums.extent(1), signal_photons.data()});
}

}  // namespace ff::emc
