#include "src/emc/full_search.hpp"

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
  pass.begin(products_.measure(all, {}));
  if (pass.has_background()) {
    run_levels(pass);
  } else {
    pass.stage.set_mean_total(products_.expand(rounding_for(pass), pass.bound));
    run_blocks(pass, all);
  }
  pass.finish_showing();
  if (pass.merger != nullptr) pass.merger->add(products_.compression(pass.noise.pooling));
}

void FullSearch::run_levels(FramePass& pass) {
  pass.stage.set_mean_total(products_.keep_slices());
  const std::vector<Level> levels = sort_into_levels(pass);
  for (const auto& [value, frames] : levels) {
    const std::vector<FrameMoments> moments = products_.measure(frames, value);
    for (Index i = 0; i < frames.size(); ++i) {
      const int frame = order_[frames.begin + i];
      // X leaves out the factor s of M.
      pass.moments[frame].offset =
          moments[i].offset +
          moments[i].total * std::log(pass.frames.facts[frame].background_scale);
      pass.moments[frame].spread = moments[i].spread;
    }
  }
  const Rounding rounding = rounding_for(pass);
  for (const auto& [value, frames] : levels) {
    products_.mix(value, rounding, pass.bound, pass.counts_signal());
    run_blocks(pass, frames);
  }
}

std::vector<FullSearch::Level> FullSearch::sort_into_levels(const FramePass& pass) {
  std::vector<double> powers(order_.size());
  for (const int frame : order_) {
    const Mixture own = pass.mixture(frame);
    powers[frame] =
        std::round(std::log(double{own.signal} / own.background) / std::log(level_ratio));
  }
  std::ranges::sort(order_, {}, [&](int frame) { return std::pair(powers[frame], frame); });
  products_.reorder(order_);
  std::vector<Level> levels;
  for (Index i = 0; i < std::ssize(order_); ++i) {
    if (i == 0 || powers[order_[i]] != powers[order_[i - 1]])
      levels.push_back({static_cast<float>(std::pow(level_ratio, powers[order_[i]])), {i, i}});
    ++levels.back().frames.end;
  }
  return levels;
}

// Half precision, unless its estimated error in ln P is over the noise model's tolerance in some
// frame.
Rounding FullSearch::rounding_for(FramePass& pass) const {
  if (pass.method.full_precision || !multiplies_halves(pass.frames.pixels.device()))
    return pass.sums.rounding = Rounding::none;
  const Range own = share_of({0, pass.frames.size()}, ranks_.row.size(), ranks_.row.rank());
  double worst = 0;
  for (Index frame = own.begin; frame < own.end; ++frame) {
    const FrameTerms terms = pass.terms(frame);
    worst = std::max(worst, terms.beta * terms.gain * std::sqrt(pass.moments[frame].spread));
  }
  const bool is_coarse = half_rounding_error * ranks_.all.max(worst) > pass.noise.tolerance;
  return pass.sums.rounding = is_coarse ? Rounding::split : Rounding::half;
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
