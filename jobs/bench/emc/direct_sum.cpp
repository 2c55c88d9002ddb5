#include "jobs/bench/emc/direct_sum.hpp"

#include "kernels/core/rows.hpp"

namespace ff::emc {

std::vector<double> direct_sums(Slicer slicer, bool logarithm, const View<const State>& states,
                                SparseFrames frames, Index good) {
  const Array<double> sums({states.size(), frames.count + 1}, states.device());
  for_each_row(sums.device(), sums.size(),
               loops::DirectSum{slicer, logarithm, states.data(), frames, good, sums.data()});
  return download(sums);
}

}  // namespace ff::emc
