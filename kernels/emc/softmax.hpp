// From a block's products G [frame, state] to its probabilities P, in place. A rank has some of the
// states, so the maximum and the sums of each frame are combined between `score` and `normalize`.
#pragma once

#include "kernels/core/rounded_matrix.hpp"
#include "kernels/emc/model_grid.hpp"

namespace ff::emc {

/// A state's part in the score s = gain G + prior - load excess.
struct alignas(8) HypothesisTerms {
  float prior;   ///< the logarithm of its weight
  float excess;  ///< its u, less the mean u
};

/// A frame's part in the score, and in P ~ exp(beta s).
struct FrameTerms {
  float gain;
  float load;
  float beta;
  float weight;  ///< in a state's evidence
};

/// Of one frame, over one rank's states, with e = exp(beta (s - top)). All are floats, so that they
/// can travel in a sum over ranks.
struct Tally {
  float top;     ///< the highest score
  float best;    ///< the lowest number of a state that has it
  float sum;     ///< of e
  float drop;    ///< sum of e (s - top)
  float excess;  ///< sum of e excess
};

/// The same over all ranks' states.
struct Softmax {
  Index best;  ///< the state
  double top;
  double log_sum;  ///< -ln of the best state's P
  double drop;     ///< this and the next are means over P: of s - top
  double excess;   ///< of u - mean u
  double best_probability;
};

/// A state's sum of P weight over frames.
struct Evidence {
  double kept;
  double dropped;  ///< where P is at most the cut
};

/// A block's frames are dealt into this many groups with an Evidence each, so that no two threads
/// share one, and none walks far.
constexpr Index evidence_groups(Index block) {
  return std::max<Index>(32, block / 128);
}

/// Replaces G by s.
void score(const View<const Hypothesis>& hypotheses,
           const View<const HypothesisTerms>& hypothesis_terms,
           const View<const FrameTerms>& frame_terms, const View<float>& block,
           const View<Tally>& tallies);

/// From all ranks' tallies [rank, frame]. A rank with no states has a sum of 0.
void join_tallies(const View<const Tally>& tallies, const View<const FrameTerms>& frame_terms,
                  const View<Softmax>& softmaxes);

/// Replaces s by P = exp(beta (s - top) - log_sum). Of the P over `cut`, it gives each frame's
/// count, and its sum of P (ln P - prior + log_total).
void normalize(const View<const HypothesisTerms>& hypothesis_terms,
               const View<const FrameTerms>& frame_terms, const View<const Softmax>& softmaxes,
               float cut, float log_total, const View<float>& block, const View<float>& survivors,
               const View<float>& information);

/// Sums P over each mode's states, which are starts[mode], ..., starts[mode + 1] - 1.
void sum_modes(const View<const float>& block, const View<const int>& starts,
               const View<float>& occupancies);

/// Adds the block to the evidence [group, state], and writes the P over `cut` to `weights`, which
/// may be the block itself if it is not rounded.
void weigh(const View<const float>& block, const View<const FrameTerms>& frame_terms, float cut,
           const RoundedMatrix& weights, const View<Evidence>& evidence);

namespace loops {

/// Below this, exp is 0 for every purpose here, and slow on a CPU.
constexpr float least_exponent = -40;

struct Score {
  const Hypothesis* hypotheses;
  const HypothesisTerms* hypothesis_terms;
  int count;
  const FrameTerms* frame_terms;
  float* block;
  Index stride;
  Tally* tallies;

  template <class Team>
  FF_KERNEL void operator()(Index frame, Team team) const {
    constexpr int none = 1 << 24;
    const FrameTerms terms = frame_terms[frame];
    float* const row = block + frame * stride;
    float own_top = -INFINITY;
    int own_best = 0;
    for (int i = team.member(); i < count; i += Team::size) {
      const HypothesisTerms hypothesis = hypothesis_terms[i];
      const float s = terms.gain * row[i] + hypothesis.prior - terms.load * hypothesis.excess;
      row[i] = s;
      if (s > own_top || (s == own_top && hypotheses[i].number < hypotheses[own_best].number)) {
        own_top = s;
        own_best = i;
      }
    }
    const float top = team.max(own_top);
    const int best = team.min(own_top == top ? hypotheses[own_best].number : none);

    typename Team::Sum sum = 0;
    typename Team::Sum drop = 0;
    typename Team::Sum excess = 0;
    for (int i = team.member(); i < count; i += Team::size) {
      const float below = row[i] - top;
      if (terms.beta * below < least_exponent) continue;
      const float e = expf(terms.beta * below);
      sum += e;
      drop += e * below;
      excess += e * hypothesis_terms[i].excess;
    }
    const Tally tally{top, static_cast<float>(best), static_cast<float>(team.sum(sum)),
                      static_cast<float>(team.sum(drop)), static_cast<float>(team.sum(excess))};
    if (team.member() == 0) tallies[frame] = tally;
  }
};

struct JoinTallies {
  const Tally* tallies;
  Index frames;
  Index count;  ///< of tallies
  const FrameTerms* frame_terms;
  Softmax* softmaxes;

  FF_KERNEL void operator()(Index frame) const {
    double top = -HUGE_VAL;
    Index best = 0;
    for (Index i = frame; i < count; i += frames) {
      const Tally own = tallies[i];
      const auto own_best = static_cast<Index>(own.best);
      if (own.sum == 0 || own.top < top || (own.top == top && own_best > best)) continue;
      top = own.top;
      best = own_best;
    }
    double sum = 0;
    double drop = 0;
    double excess = 0;
    for (Index i = frame; i < count; i += frames) {
      const Tally own = tallies[i];
      if (own.sum == 0) continue;
      const double below = own.top - top;
      const double share = below == 0 ? 1 : exp(frame_terms[frame].beta * below);
      sum += share * own.sum;
      drop += share * (own.drop + below * own.sum);
      excess += share * own.excess;
    }
    softmaxes[frame] = {best, top, log(sum), drop / sum, excess / sum, 1 / sum};
  }
};

struct Normalize {
  const HypothesisTerms* hypothesis_terms;
  int count;
  const FrameTerms* frame_terms;
  const Softmax* softmaxes;
  float cut;
  float log_total;
  float* block;
  Index stride;
  float* survivors;
  float* information;

  template <class Team>
  FF_KERNEL void operator()(Index frame, Team team) const {
    const float beta = frame_terms[frame].beta;
    const auto top = static_cast<float>(softmaxes[frame].top);
    const auto log_sum = static_cast<float>(softmaxes[frame].log_sum);
    float* const row = block + frame * stride;
    int found = 0;
    typename Team::Sum part = 0;
    for (int i = team.member(); i < count; i += Team::size) {
      const float log_p = beta * (row[i] - top) - log_sum;
      const float p = log_p < least_exponent ? 0.0F : expf(log_p);
      row[i] = p;
      if (p <= cut) continue;
      ++found;
      part += p * (log_p - hypothesis_terms[i].prior + log_total);
    }
    const double all_found = team.sum(found);
    const double total = team.sum(part);
    if (team.member() != 0) return;
    survivors[frame] = static_cast<float>(all_found);
    information[frame] = static_cast<float>(total);
  }
};

struct SumMode {
  const float* block;
  Index stride;
  const int* starts;
  Index modes;
  float* occupancies;

  template <class Team>
  FF_KERNEL void operator()(Index pair, Team team) const {
    const float* const row = block + pair / modes * stride;
    const Index mode = pair % modes;
    typename Team::Sum part = 0;
    for (int i = starts[mode] + team.member(); i < starts[mode + 1]; i += Team::size)
      part += row[i];
    const double total = team.sum(part);
    if (team.member() == 0) occupancies[pair] = static_cast<float>(total);
  }
};

struct Weigh {
  const float* block;
  const FrameTerms* frame_terms;
  float cut;
  RoundedMatrix weights;
  Index groups;
  Evidence* evidence;

  FF_KERNEL void operator()(Index i) const {
    const Index hypothesis = i % weights.stride;
    const Index length = (weights.rows + groups - 1) / groups;
    const Index begin = i / weights.stride * length;
    const Index end = begin + length < weights.rows ? begin + length : weights.rows;
    float kept = 0;
    float dropped = 0;
    for (Index frame = begin; frame < end; ++frame) {
      const Index element = frame * weights.stride + hypothesis;
      const float p = block[element];
      // The rounded P divides out where one frame alone makes a slice.
      kept += weights.put(element, p > cut ? p : 0.0F) * frame_terms[frame].weight;
      if (p <= cut) dropped += p * frame_terms[frame].weight;
    }
    evidence[i].kept += kept;
    evidence[i].dropped += dropped;
  }
};

}  // namespace loops
}  // namespace ff::emc
