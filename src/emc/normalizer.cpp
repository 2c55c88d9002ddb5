#include "src/emc/normalizer.hpp"

#include <numeric>

#include "src/emc/device_frames.hpp"

namespace ff::emc {
namespace {

std::vector<int> mode_starts_of(const std::vector<Hypothesis>& hypotheses, Index modes) {
  std::vector<int> starts(modes + 1);
  for (const Hypothesis& hypothesis : hypotheses) ++starts[hypothesis.mode + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

/// Starts a copy to the host, and returns where it will be.
template <class T>
View<T> arriving(const View<T>& values, const HostBuffer& buffer) {
  View<T> place = buffer.as<T>({values.size()});
  start_download(values, place);
  return place;
}

}  // namespace

Normalizer::Normalizer(const Communicator& ranks, Device device, const Sampling& sampling,
                       const std::vector<Hypothesis>& own, Index block)
    : ranks_(ranks),
      sampling_(sampling),
      mode_starts_(upload(mode_starts_of(own, sampling.modes()), device)),
      frame_terms_({block}, device),
      tallies_({ranks.size() * block}, device),
      softmaxes_({block}, device),
      survivors_({block}, device),
      frame_sums_({block * (1 + sampling.modes())}, device),
      likely_({block, most_likely}, device),
      host_softmaxes_(softmaxes_.bytes(), device),
      host_survivors_(survivors_.bytes(), device),
      host_frame_sums_(frame_sums_.bytes(), device) {}

// On the CPU, the host's copies count too.
Index Normalizer::bytes(Index block, Index modes, int ranks) {
  return block * (Index{sizeof(FrameTerms) + 2 * sizeof(Softmax) + most_likely * sizeof(int)} +
                  ranks * Index{sizeof(Tally)} + 2 * (2 + modes) * Index{sizeof(float)});
}

BlockSums Normalizer::normalize(const ScoreRows& rows, const std::vector<FrameTerms>& terms,
                                float cut, bool weighted) {
  const Index count = rows.frames;
  const View<FrameTerms> frame_terms = staged(terms, frame_terms_);
  const View<Tally> all = tallies_.part({0, ranks_.size() * count});
  score(rows, frame_terms, all.part(Range{0, count}.shifted(ranks_.rank() * count)));
  ranks_.allgather(as_floats(all));
  const View<Softmax> results = softmaxes_.part({0, count});
  join_tallies(all, frame_terms, results);
  const View<Softmax> softmaxes = arriving(results, host_softmaxes_);

  const Index modes = sampling_.modes() > 1 ? sampling_.modes() : 0;
  const View<float> both = frame_sums_.part({0, count * (1 + modes)});
  const double priors =
      weighted ? sampling_.total_weight() : static_cast<double>(sampling_.count());
  emc::normalize(rows, frame_terms, results, cut, static_cast<float>(std::log(priors)), survivors_,
                 both);
  sum_modes(rows, mode_starts_, both.part({count, both.size()}));
  const View<float> survivors = arriving(survivors_.part({0, count}), host_survivors_);
  ranks_.allreduce(both);
  const View<float> sums = arriving(both, host_frame_sums_);
  finish_downloads(rows.device);
  return {softmaxes, sums.part({0, count}), sums.part({count, sums.size()}), survivors};
}

std::vector<int> Normalizer::likely(const ScoreRows& rows) const {
  ensure(ranks_.size() == 1, "the likeliest hypotheses are found on one rank");
  list_likely(rows, likely_);
  return download(likely_.part({0, rows.frames}));
}

}  // namespace ff::emc
