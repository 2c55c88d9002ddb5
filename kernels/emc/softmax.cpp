#include "kernels/emc/softmax.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/core/rows.hpp"

namespace ff::emc {

void score(const ScoreRows& rows, const View<const FrameTerms>& frame_terms,
           const View<Tally>& tallies) {
  if (rows.count == 0) return zero_bytes(tallies.data(), rows.device, tallies.bytes());
  for_each_row(rows.device, rows.frames, loops::Score{rows, frame_terms.data(), tallies.data()});
}

void join_tallies(const View<const Tally>& tallies, const View<const FrameTerms>& frame_terms,
                  const View<Softmax>& softmaxes) {
  for_each(tallies.device(), softmaxes.size(),
           loops::JoinTallies{tallies.data(), softmaxes.size(), tallies.size(), frame_terms.data(),
                              softmaxes.data()});
}

void normalize(const ScoreRows& rows, const View<const FrameTerms>& frame_terms,
               const View<const Softmax>& softmaxes, float cut, float log_total,
               const View<float>& survivors, const View<float>& information) {
  for_each_row(rows.device, rows.frames,
               loops::Normalize{rows, frame_terms.data(), softmaxes.data(), cut, log_total,
                                survivors.data(), information.data()});
}

void sum_modes(const ScoreRows& rows, const View<const int>& starts,
               const View<float>& occupancies) {
  for_each_row(rows.device, occupancies.size(),
               loops::SumMode{rows, starts.data(), starts.size() - 1, occupancies.data()});
}

void list_likely(const ScoreRows& rows, const View<int>& likely) {
  for_each_row(rows.device, rows.frames, loops::ListLikely{rows, likely.data()});
}

void weigh(const View<const float>& block, const View<const FrameTerms>& frame_terms, float cut,
           const RoundedMatrix& weights, const View<Evidence>& evidence) {
  for_each(block.device(), evidence.size(),
           loops::Weigh{block.data(), frame_terms.data(), cut, weights, evidence.extent(0),
                        evidence.data()});
}

void sum_evidence(const View<const Evidence>& evidence, const View<Evidence>& sums) {
  for_each_row(
      sums.device(), sums.size(),
      loops::SumEvidence{evidence.data(), evidence.extent(0), evidence.extent(1), sums.data()});
}

}  // namespace ff::emc
