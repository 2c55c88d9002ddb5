#include "jobs/bench/emc/direct_sum.hpp"

#include "kernels/core/rows.hpp"

namespace ff::emc {

std::vector<double> direct_sums(Slicer slicer, bool logarithm,
                                const View<const Hypothesis>& hypotheses, SparseFrames frames,
                                Index good) {
  const Array<double> sums({hypotheses.size(), frames.count + 1}, hypotheses.device());
  for_each_row(sums.device(), sums.size(),
               loops::DirectSum{slicer, logarithm, hypotheses.data(), frames, good, sums.data()});
  return download(sums);
}

}  // namespace ff::emc
