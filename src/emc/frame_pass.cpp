#include "src/emc/frame_pass.hpp"

namespace ff::emc {

void FramePass::begin(std::vector<FrameMoments> all) {
  moments = std::move(all);
  if (has_background() && method.adaptive) estimate_signals();
}

// The weights favour faint pixels, where the background's noise can swamp a frame's sum of
// g (K - s b). Its plain sum of K - s b has far less noise, but does not follow the orientation. So
// of the difference between the two, only the share of its variance that is not noise is kept.
void FramePass::estimate_signals() {
  const auto mean_of = [&](const auto& value) {
    double sum = 0;
    for (Index frame = 0; frame < frames.size(); ++frame)
      sum += value(frames.facts[frame], moments[frame].total);
    return shares.allreduce(sum) / shares.allreduce(static_cast<double>(frames.size()));
  };
  const auto plain = [&](const FrameFacts& facts) {
    return facts.count - facts.background_scale * stage.plain_background;
  };
  for (Index frame = 0; frame < frames.size(); ++frame)
    moments[frame].total -= frames.facts[frame].background_scale * stage.background;
  const double mean = mean_of([](const FrameFacts&, double total) { return total; });
  const double ratio = mean / stage.mean_count;
  const double variance = mean_of([&](const FrameFacts& facts, double total) {
    return std::pow(total - ratio * plain(facts), 2);
  });
  // s sum((g - ratio)^2 b)
  const double noise_variance =
      mean_of([](const FrameFacts& facts, double) { return facts.background_scale; }) *
      (stage.squared_background + ratio * (ratio * stage.plain_background - 2 * stage.background));
  const double kept = variance > std::abs(noise_variance) ? 1 - noise_variance / variance : 0;
  for (Index frame = 0; frame < frames.size(); ++frame) {
    double& total = moments[frame].total;
    total = std::max({std::lerp(ratio * plain(frames.facts[frame]), total, kept),
                      least_signal_share * mean, 1e-6 * stage.background});
  }
}

// What the noise model takes for the frame's scale.
double FramePass::basis_of(Index frame) const {
  return method.adaptive ? moments[frame].total : results.scales[frames.facts[frame].number];
}

FrameTerms FramePass::terms(Index frame) const {
  return noise.terms(stage, frames.facts[frame], basis_of(frame));
}

std::vector<FrameTerms> FramePass::terms_of(FrameList some) const {
  std::vector<FrameTerms> all(some.size());
  std::ranges::transform(some, all.begin(), [&](int frame) { return terms(frame); });
  return all;
}

Mixture FramePass::mixture(Index frame) const {
  const FrameTerms own = terms(frame);
  return {method.adaptive ? own.weight : own.load,
          static_cast<float>(frames.facts[frame].background_scale), frames.background.data()};
}

FrameFit FramePass::fit_of(Index frame, const Softmax& found, double signal_photons) const {
  const FrameFacts& facts = frames.facts[frame];
  const FrameTerms own = terms(frame);
  FrameFit fit = noise.fit_frame(
      stage, facts, basis_of(frame),
      {(found.top + found.drop + own.load * found.excess) / own.gain + moments[frame].offset,
       stage.mean_total + found.excess, signal_photons});
  // A frame that has nothing in common with its slices keeps its scale.
  const bool fits = fit.scale > 0 && std::isfinite(fit.scale);
  if (!method.scaling || !method.update_scales || !fits) fit.scale = results.scales[facts.number];
  return fit;
}

std::vector<float> FramePass::factors_of(FrameList some, const BlockSums& found) const {
  std::vector<float> factors(noise.counts ? 0 : some.size());
  for (std::size_t i = 0; i < factors.size(); ++i)
    factors[i] = static_cast<float>(1 / fit_of(some[i], found.softmaxes.data()[i], 0).scale);
  return factors;
}

void FramePass::record(Index number, const BlockSums& found, Index place) const {
  const Index modes = std::ssize(results.occupancies) / std::ssize(results.scales);
  const Softmax& softmax = found.softmaxes.data()[place];
  results.orientations[number] = static_cast<std::int32_t>(softmax.best);
  results.best_probabilities[number] = softmax.best_probability;
  results.information[number] = found.information.data()[place];
  for (Index mode = 0; mode < modes; ++mode)
    results.occupancies[number * modes + mode] =
        modes == 1 ? 1 : found.occupancies.data()[place * modes + mode];
}

// ln of the sum of exp(s) is the mean of s under P, plus P's entropy.
void FramePass::take(FrameList some, const BlockSums& found,
                     std::span<const double> signal_photons) {
  for (Index i = 0; i < std::ssize(some); ++i) {
    const Softmax& softmax = found.softmaxes.data()[i];
    const Index number = frames.facts[some[i]].number;
    const FrameFit fit = fit_of(some[i], softmax, counts_signal() ? signal_photons[i] : 0);
    const double beta = terms(some[i]).beta;
    log_evidence += fit.likelihood + softmax.log_sum - softmax.drop;
    least_beta = std::min(least_beta, beta);
    sums.likelihood += fit.likelihood;
    sums.beta += beta;
    sums.sum_p_log_p += beta * softmax.drop - softmax.log_sum;
    sums.information += found.information.data()[i];
    if (records) record(number, found, i);
    if (merger == nullptr) continue;
    results.scales[number] = fit.scale;
    results.likelihoods[number] = fit.likelihood;
  }
}

void FramePass::take_likely(FrameList some, const std::vector<int>& likely) const {
  for (Index i = 0; i < std::ssize(some); ++i) {
    std::copy_n(&likely[i * most_likely], most_likely,
                &results.likely[frames.facts[some[i]].number * most_likely]);
  }
}

void FramePass::show(FrameList some, ScoreRows rows) const {
  // A broad P is as large as it is dense. Ranks with the same frames must take the same steps.
  const Index together = ceil_div(transfer_values, results.sampling->count());
  for (const Range part : split_range({0, rows.frames}, together)) {
    float* const first = rows[part.begin].values;
    const ScoreRows::Row last = rows[part.end - 1];
    const std::vector<float> values =
        download(View<float>(first, {last.values + last.count - first}, rows.device));
    std::vector<Probability> listed;
    for (Index frame = part.begin; frame < part.end; ++frame) {
      const ScoreRows::Row row = rows[frame];
      for (int i = 0; i < row.count; ++i) {
        const float p = values[row.values - first + i];
        if (p <= least_likely) continue;
        listed.push_back({static_cast<std::int32_t>(frames.facts[some[frame]].number),
                          rows.hypotheses[row.hypothesis(i)].number, p});
      }
    }
    visit_probabilities(listed, true);
  }
}

void FramePass::finish_showing() const {
  while (visit_probabilities && visit_probabilities({}, false)) {
  }
}

}  // namespace ff::emc
