#include "kernels/emc/softmax.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/core/rows.hpp"

namespace ff::emc {

void score(const View<const Hypothesis>& hypotheses,
           const View<const HypothesisTerms>& hypothesis_terms,
           const View<const FrameTerms>& frame_terms, const View<float>& block,
           const View<Tally>& tallies) {
  if (hypotheses.size() == 0) return;
  for_each_row(
      block.device(), block.extent(0),
      loops::Score{hypotheses.data(), hypothesis_terms.data(), static_cast<int>(hypotheses.size()),
                   frame_terms.data(), block.data(), block.extent(1), tallies.data()});
}

void join_tallies(const View<const Tally>& tallies, const View<const FrameTerms>& frame_terms,
                  const View<Softmax>& softmaxes) {
  for_each(tallies.device(), softmaxes.size(),
           loops::JoinTallies{tallies.data(), softmaxes.size(), tallies.size(), frame_terms.data(),
                              softmaxes.data()});
}

void normalize(const View<const HypothesisTerms>& hypothesis_terms,
               const View<const FrameTerms>& frame_terms, const View<const Softmax>& softmaxes,
               float cut, float log_total, const View<float>& block, const View<float>& survivors,
               const View<float>& information) {
  for_each_row(block.device(), block.extent(0),
               loops::Normalize{hypothesis_terms.data(), static_cast<int>(hypothesis_terms.size()),
                                frame_terms.data(), softmaxes.data(), cut, log_total, block.data(),
                                block.extent(1), survivors.data(), information.data()});
}

void sum_modes(const View<const float>& block, const View<const int>& starts,
               const View<float>& occupancies) {
  for_each_row(block.device(), occupancies.size(),
               loops::SumMode{block.data(), block.extent(1), starts.data(), starts.size() - 1,
                              occupancies.data()});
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
