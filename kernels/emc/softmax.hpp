// Turns the products G = K X^T [frame, hypothesis] of a block of frames into probabilities P, in
// place. K are the frames, and X and u are as in expand.hpp.
//
// The score s = gain G + prior - load excess is the log-likelihood plus the log prior, up to a
// constant for each frame. P is the softmax of beta s over all hypotheses. A rank has only some of
// the hypotheses, so each frame's maximum and sums are combined over ranks between `score` and
// `normalize`.
#pragma once

#include "kernels/core/rounded_matrix.hpp"
#include "kernels/emc/model_grid.hpp"

namespace ff::emc {

/// A hypothesis's terms in the score.
struct alignas(8) HypothesisTerms {
  float prior;   ///< the logarithm of its weight; 0 in the Gaussian model
  float excess;  ///< its u, or with free scales ln u, less their mean
};

/// A frame's terms in the score and in P, which the noise model sets.
struct FrameTerms {
  float gain;    ///< on G: 1 in the Poisson model
  float load;    ///< on u: proportional to the frame's scale in the Poisson model
  float beta;    ///< the annealing exponent
  float weight;  ///< in Evidence: the frame's scale in the Poisson model, and else 1
};

/// One frame's partial softmax over one rank's hypotheses, with e = exp(beta (s - top)). All
/// members are floats, as the ranks exchange floats.
struct Tally {
  float top;     ///< the highest score
  float best;    ///< the lowest number of a hypothesis that has it
  float sum;     ///< of e
  float drop;    ///< sum of e (s - top)
  float excess;  ///< sum of e excess
};

/// The same over all ranks' hypotheses.
struct Softmax {
  Index best;  ///< the most probable hypothesis
  double top;
  double log_sum;  ///< -ln of that hypothesis's P
  double drop;     ///< the mean of s - top, weighted by P
  double excess;   ///< the mean of u - mean u, weighted by P
  double best_probability;
};

/// A hypothesis's sum over frames of P times FrameTerms::weight. It is the denominator of the
/// updated slice.
struct Evidence {
  double kept;     ///< where P is over the cut
  double dropped;  ///< where P is at most the cut
};

/// A block of frames is split into this many groups, each with its own Evidence per hypothesis. So
/// no two threads add to the same one, and no thread's loop is long.
constexpr Index evidence_groups(Index block) {
  return std::max<Index>(32, block / 128);
}

/// A local search takes hypotheses in patches of this many.
constexpr int patch_size = 32;

/// The rows of a block of frames, with the hypotheses that their values belong to.
struct ScoreRows {
  Device device;
  Index frames;
  float* values;
  const Hypothesis* hypotheses;
  const HypothesisTerms* terms;

  /// In a full search, each row has all hypotheses.
  int count;
  Index stride;

  /// In a local one, frame d has patches[starts[d]], ..., patches[starts[d + 1] - 1], in rising
  /// order, and the rows follow on without gaps.
  const int* starts = nullptr;
  const int* patches = nullptr;

  struct Row {
    float* values;
    int count;
    const int* patches;

    [[nodiscard]] FF_HD int hypothesis(int i) const {
      return patches == nullptr ? i : patches[i / patch_size] * patch_size + i % patch_size;
    }
  };

  [[nodiscard]] FF_HD Row operator[](Index frame) const {
    if (starts == nullptr) return {values + frame * stride, count, nullptr};
    const int first = starts[frame];
    return {values + Index{first} * patch_size, (starts[frame + 1] - first) * patch_size,
            patches + first};
  }
};

/// Replaces G by s, and writes each frame's tally.
void score(const ScoreRows& rows, const View<const FrameTerms>& frame_terms,
           const View<Tally>& tallies);

/// Combines all ranks' tallies [rank, frame]. A rank with no hypotheses has a sum of 0.
void join_tallies(const View<const Tally>& tallies, const View<const FrameTerms>& frame_terms,
                  const View<Softmax>& softmaxes);

/// Replaces s by P = exp(beta (s - top) - log_sum). For each frame, `survivors` counts the P over
/// `cut`, and `information` is their sum of P (ln P - prior + log_total), the mutual information.
/// `log_total` is ln of the sum of exp(prior) over all hypotheses.
void normalize(const ScoreRows& rows, const View<const FrameTerms>& frame_terms,
               const View<const Softmax>& softmaxes, float cut, float log_total,
               const View<float>& survivors, const View<float>& information);

/// occupancies [frame, mode] = the sum of P over the mode's hypotheses, which are starts[mode],
/// ..., starts[mode + 1] - 1.
void sum_modes(const ScoreRows& rows, const View<const int>& starts,
               const View<float>& occupancies);

/// A frame has up to this many likely hypotheses, each with P over the next.
constexpr int most_likely = 16;
constexpr float least_likely = 1e-6F;

/// Lists the numbers of each frame's likeliest hypotheses, and then -1, as [frame, most_likely]. A
/// patch gives only its best, so that one broad peak does not crowd out the others.
void list_likely(const ScoreRows& rows, const View<int>& likely);

/// Adds the block's P to the evidence [group, hypothesis]. It also writes P to `weights` for the
/// product with the frames, with 0 where P is at most `cut`. `weights` may be the block itself if
/// it is not rounded.
void weigh(const View<const float>& block, const View<const FrameTerms>& frame_terms, float cut,
           const RoundedMatrix& weights, const View<Evidence>& evidence);

/// Adds up the evidence [group, hypothesis] over the groups.
void sum_evidence(const View<const Evidence>& evidence, const View<Evidence>& sums);

namespace loops {

/// Below this, exp is 0 for every purpose here, and slow on a CPU.
constexpr float least_exponent = -40;

/// A team (a block of threads, on a GPU) takes one frame, and its threads divide the hypotheses. A
/// first sweep writes the scores and finds their maximum, and a second sums the exponentials
/// relative to that.
struct Score {
  ScoreRows rows;
  const FrameTerms* frame_terms;
  Tally* tallies;

  template <class Team>
  FF_KERNEL void operator()(Index frame, Team team) const {
    constexpr int none = 1 << 24;
    const FrameTerms terms = frame_terms[frame];
    const ScoreRows::Row row = rows[frame];
    const auto number_of = [&](int i) { return rows.hypotheses[row.hypothesis(i)].number; };
    float own_top = -INFINITY;
    int own_best = 0;
    for (int i = team.member(); i < row.count; i += Team::size) {
      const HypothesisTerms hypothesis = rows.terms[row.hypothesis(i)];
      const float s =
          terms.gain * row.values[i] + hypothesis.prior - terms.load * hypothesis.excess;
      row.values[i] = s;
      if (s > own_top || (s == own_top && number_of(i) < number_of(own_best))) {
        own_top = s;
        own_best = i;
      }
    }
    const float top = team.max(own_top);
    const int best = team.min(own_top == top ? number_of(own_best) : none);

    typename Team::Sum sum = 0;
    typename Team::Sum drop = 0;
    typename Team::Sum excess = 0;
    for (int i = team.member(); i < row.count; i += Team::size) {
      const float below = row.values[i] - top;
      if (terms.beta * below < least_exponent) continue;
      const float e = expf(terms.beta * below);
      sum += e;
      drop += e * below;
      excess += e * rows.terms[row.hypothesis(i)].excess;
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

/// A team takes one frame, as in Score.
struct Normalize {
  ScoreRows rows;
  const FrameTerms* frame_terms;
  const Softmax* softmaxes;
  float cut;
  float log_total;
  float* survivors;
  float* information;

  template <class Team>
  FF_KERNEL void operator()(Index frame, Team team) const {
    const float beta = frame_terms[frame].beta;
    const auto top = static_cast<float>(softmaxes[frame].top);
    const auto log_sum = static_cast<float>(softmaxes[frame].log_sum);
    const ScoreRows::Row row = rows[frame];
    int found = 0;
    typename Team::Sum part = 0;
    for (int i = team.member(); i < row.count; i += Team::size) {
      const float log_p = beta * (row.values[i] - top) - log_sum;
      const float p = log_p < least_exponent ? 0.0F : expf(log_p);
      row.values[i] = p;
      if (p <= cut) continue;
      ++found;
      part += p * (log_p - rows.terms[row.hypothesis(i)].prior + log_total);
    }
    const double all_found = team.sum(found);
    const double total = team.sum(part);
    if (team.member() != 0) return;
    survivors[frame] = static_cast<float>(all_found);
    information[frame] = static_cast<float>(total);
  }
};

struct SumMode {
  ScoreRows rows;
  const int* starts;
  Index modes;
  float* occupancies;

  template <class Team>
  FF_KERNEL void operator()(Index pair, Team team) const {
    const ScoreRows::Row row = rows[pair / modes];
    const int begin = starts[pair % modes];
    const int end = starts[pair % modes + 1];
    const bool full = row.patches == nullptr;
    typename Team::Sum part = 0;
    for (int i = (full ? begin : 0) + team.member(); i < (full ? end : row.count);
         i += Team::size) {
      if (row.hypothesis(i) >= begin && row.hypothesis(i) < end) part += row.values[i];
    }
    const double total = team.sum(part);
    if (team.member() == 0) occupancies[pair] = static_cast<float>(total);
  }
};

/// A team takes one frame, and sweeps its row once for each hypothesis that it lists.
struct ListLikely {
  ScoreRows rows;
  int* likely;

  template <class Team>
  FF_KERNEL void operator()(Index frame, Team team) const {
    const ScoreRows::Row row = rows[frame];
    const int group = row.patches == nullptr ? 1 : patch_size;
    int taken[most_likely];
    int count = 0;
    for (; count < most_likely; ++count) {
      float own_top = 0;
      int own_best = 0;
      for (int i = team.member(); i < row.count; i += Team::size) {
        bool is_better = row.values[i] > own_top;
        for (int k = 0; k < count && is_better; ++k) is_better = taken[k] != i / group;
        if (!is_better) continue;
        own_top = row.values[i];
        own_best = i;
      }
      const float top = team.max(own_top);
      if (count > 0 && top <= least_likely) break;
      const int best = team.min(own_top == top ? own_best : row.count);
      taken[count] = best / group;
      if (team.member() == 0)
        likely[frame * most_likely + count] = rows.hypotheses[row.hypothesis(best)].number;
    }
    for (int k = count + team.member(); k < most_likely; k += Team::size)
      likely[frame * most_likely + k] = -1;
  }
};

/// A thread takes one hypothesis through one group of frames. Neighbouring threads take
/// neighbouring hypotheses, so that their accesses coalesce.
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
      // Sum P as it is rounded for the product. Where one frame dominates a slice, the rounding
      // then cancels between numerator and denominator.
      kept += weights.put(element, p > cut ? p : 0.0F) * frame_terms[frame].weight;
      if (p <= cut) dropped += p * frame_terms[frame].weight;
    }
    evidence[i].kept += kept;
    evidence[i].dropped += dropped;
  }
};

/// A team takes one hypothesis.
struct SumEvidence {
  const Evidence* evidence;
  Index groups;
  Index stride;
  Evidence* sums;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    Evidence own{};
    for (Index group = team.member(); group < groups; group += Team::size) {
      own.kept += evidence[group * stride + row].kept;
      own.dropped += evidence[group * stride + row].dropped;
    }
    const Evidence all{team.sum(own.kept), team.sum(own.dropped)};
    if (team.member() == 0) sums[row] = all;
  }
};

}  // namespace loops
}  // namespace ff::emc
