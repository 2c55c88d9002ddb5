#include "src/emc/full_search.hpp"

#include <map>
#include <numeric>

#include "src/core/run.hpp"

namespace ff::emc {

FullSearch::FullSearch(const RankGrid& ranks, Device device, const Sampling& sampling,
                       const ProductSizes& sizes)
    : ranks_(ranks),
      sampling_(sampling),
      block_(sizes.block),
      products_(ranks, device, sampling, sizes),
      normalizer_(ranks.row, device, sampling, products_.hypotheses(), sizes.block) {}

void FullSearch::run(FramePass& pass) {
  const Range all{0, pass.frames.size()};
  order_.resize(all.size());
  std::iota(order_.begin(), order_.end(), 0);
  products_.begin(pass.frames, pass.slicer, pass.form, pass.method.adaptive);
  // Each level measures its frames, and only free scales need their sums before that.
  pass.begin(pass.has_background() && !pass.method.adaptive ? std::vector<FrameMoments>(all.size())
                                                            : products_.measure(all, {}));
  if (pass.has_background()) {
    run_levels(pass);
  } else {
    pass.stage.set_mean_total(products_.expand(rounding_for(pass, all, ranks_.all), pass.bound));
    run_blocks(pass, all);
  }
  pass.finish_showing();
  if (pass.merger != nullptr) pass.merger->add(products_.compression(pass.noise.pooling));
}

void FullSearch::run_levels(FramePass& pass) {
  pass.stage.set_mean_total(products_.keep_slices());
  for (const auto& [value, frames] : sort_into_levels(pass)) {
    const std::vector<FrameMoments> moments = products_.measure(frames, value);
    for (Index i = 0; i < frames.size(); ++i) {
      const int frame = order_[frames.begin + i];
      // X leaves out the factor s of M.
      pass.moments[frame].offset =
          moments[i].offset +
          moments[i].total * std::log(pass.frames.facts[frame].background_scale);
      pass.moments[frame].spread = moments[i].spread;
    }
    // Ranks with other frames have other levels.
    products_.mix(value, rounding_for(pass, frames, ranks_.row), pass.bound, pass.counts_signal());
    run_blocks(pass, frames);
  }
}

std::vector<FullSearch::Level> FullSearch::sort_into_levels(const FramePass& pass) {
  std::map<long, std::vector<int>> by_power;
  for (const int frame : order_) {
    const Mixture own = pass.mixture(frame);
    by_power[std::lround(std::log(double{own.signal} / own.background) / std::log(level_ratio))]
        .push_back(frame);
  }
  order_.clear();
  std::vector<Level> levels;
  for (const auto& [power, frames] : by_power) {
    levels.push_back({static_cast<float>(std::pow(level_ratio, power)),
                      Range{0, std::ssize(frames)}.shifted(std::ssize(order_))});
    order_.insert(order_.end(), frames.begin(), frames.end());
  }
  products_.reorder(order_);
  return levels;
}

// Half precision, unless its estimated error in ln P is over the noise model's tolerance in some
// frame.
Rounding FullSearch::rounding_for(FramePass& pass, Range frames, const Communicator& ranks) const {
  if (pass.method.full_precision || !multiplies_halves(pass.frames.pixels.device()))
    return pass.sums.rounding = Rounding::none;
  const Range own = share_of(frames, ranks_.row.size(), ranks_.row.rank());
  double worst = 0;
  for (const int frame : FrameList(order_).subspan(own.begin, own.size())) {
    const FrameTerms terms = pass.terms(frame);
    worst = std::max(worst, terms.beta * terms.gain * std::sqrt(pass.moments[frame].spread));
  }
  if (half_rounding_error * ranks.max(worst) <= pass.noise.tolerance) return Rounding::half;
  return pass.sums.rounding = Rounding::split;
}

// The host works out the frames' terms, and records their results, while the device multiplies.
void FullSearch::run_blocks(FramePass& pass, Range frames) {
  // The cut is Dragonfly's 1e-6, or less if even a uniform P would come near that. Pooled slices
  // need none, and drop only what no sum could show.
  const auto cut =
      static_cast<float>(pass.noise.pooling == Pooling::equal
                             ? std::min(1e-6, 0.1 / static_cast<double>(sampling_.count()))
                             : 1e-13);
  for (const Range block : split_range(frames, block_)) {
    Run::current().checkpoints->allow_abort();
    const FrameList some = FrameList(order_).subspan(block.begin, block.size());
    ScoreRows rows = products_.multiply(block);
    const BlockSums found =
        normalizer_.normalize(rows, pass.terms_of(some), cut, pass.form.logarithm);
    if (pass.lists_likely) pass.take_likely(some, normalizer_.likely(rows));
    rows.hypotheses = products_.hypotheses().data();
    if (pass.visit_probabilities) pass.show(some, rows);
    const std::vector<double> signal_photons =
        pass.counts_signal() ? products_.signal_photons() : std::vector<double>();
    if (pass.merger != nullptr) {
      Index terms = 0;
      for (Index i = 0; i < block.size(); ++i) {
        const Index* const start = &pass.frames.host_starts[some[i]];
        terms += std::lround(found.survivors.data()[i]) * (start[1] - start[0]);
      }
      if (products_.add(normalizer_.frame_terms(), cut, pass.factors_of(some, found), terms) ==
          Update::sparse)
        pass.sums.sparse_share += static_cast<double>(block.size());
    }
    pass.take(some, found, signal_photons);
  }
}

}  // namespace ff::emc
