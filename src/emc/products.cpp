#include "src/emc/products.hpp"

#include "src/emc/normalizer.hpp"

namespace ff::emc {
namespace {

/// The hypotheses from which each pixel's mean of X is estimated. Subtracting any value is exact in
/// theory, and a sample's mean reduces rounding as well as the true mean would.
std::vector<Hypothesis> sample_of(const Sampling& sampling) {
  constexpr Index most = 128;
  const Index rotations = std::ssize(sampling.rotations);
  const Index count = std::min(most, rotations * sampling.rotating_modes);
  std::vector<Hypothesis> hypotheses(count);
  for (Index i = 0; i < count; ++i) {
    hypotheses[i] = sampling.hypothesis(i * rotations / count * sampling.rotating_modes +
                                        i % sampling.rotating_modes);
  }
  return hypotheses;
}

}  // namespace

Index ProductSizes::bytes() const {
  const Index rows = padded(hypotheses);
  const Index slices = rows * (padded(good_pixels) + padded(pixels));
  const Index for_background = background_frames > 0 ? slices + background_frames + 2 * block : 0;
  const Index floats = slices + for_background + block * (2 * rows + padded(pixels) + 1);
  const Index per_hypothesis =
      Index{sizeof(Hypothesis) + sizeof(double) + sizeof(float) + sizeof(HypothesisTerms)} +
      (evidence_groups(block) + 1) * Index{sizeof(Evidence)};
  return floats * Index{sizeof(float)} + rows * per_hypothesis +
         good_pixels * Index{sizeof(Moments) + sizeof(float)} +
         block * Index{sizeof(FrameMoments)} + Normalizer::bytes(block, modes, ranks);
}

Products::Products(const RankGrid& ranks, Device device, const Sampling& sampling,
                   const ProductSizes& sizes)
    : ranks_(ranks.row),
      same_rotations_(ranks.column),
      device_(device),
      total_weight_(sampling.total_weight()),
      host_hypotheses_(sampling.hypotheses_of(ranks_.rank(), ranks_.size())),
      hypotheses_(upload(host_hypotheses_, device)),
      sample_(upload(sample_of(sampling), device)),
      symmetry_(upload(matrices_of(sampling.symmetry), device)),
      pixel_moments_({sizes.good_pixels}, device),
      totals_({hypotheses_.size()}, device),
      hypothesis_terms_({hypotheses_.size()}, device),
      evidence_({evidence_groups(sizes.block), hypothesis_columns()}, device),
      total_evidence_({hypotheses_.size()}, device),
      inverse_totals_({hypotheses_.size()}, device),
      slice_memory_({hypothesis_columns() * padded(sizes.good_pixels)}, device),
      sum_memory_({hypothesis_columns() * padded(sizes.pixels)}, device),
      frame_memory_({sizes.block * padded(sizes.pixels)}, device),
      score_memory_({sizes.block * hypothesis_columns()}, device),
      frame_moments_({sizes.block}, device),
      factors_({sizes.block}, device) {
  if (multiplies_halves(device) || sizes.background_frames > 0)
    weight_memory_ = Array<float>(score_memory_.shape(), device);
  if (sizes.background_frames == 0) return;
  kept_slices_ = Array<float>(sum_memory_.shape(), device);
  share_memory_ = Array<float>(slice_memory_.shape(), device);
  order_ = Array<int>({sizes.background_frames}, device);
  signal_photons_ = Array<double>({sizes.block}, device);
}

View<float> Products::scores() const {
  return score_memory_.reshaped({block_.size(), hypothesis_columns()});
}

View<float> Products::sums() const {
  return sum_memory_.reshaped({hypothesis_columns(), pixel_columns()});
}

SparseFrames Products::frames_in(Range frames) const {
  if (!is_reordered_) return frames_->part(frames);
  return {frames_->starts.data(), frames_->entries.data(), frames.size(),
          order_.data() + frames.begin};
}

void Products::begin(const DeviceFrames& frames, Slicer slicer, SliceForm form, bool free_scales) {
  frames_ = &frames;
  slicer_ = slicer;
  form_ = form;
  free_scales_ = free_scales;
  is_reordered_ = has_sums_ = false;
  zero_bytes(evidence_.data(), device_, evidence_.bytes());
}

void Products::reorder(const std::vector<int>& order) {
  staged(order, order_);
  is_reordered_ = true;
  plain_frames_.reset();
}

void Products::lay_out_block(const View<const float>& factors, double bound, Rounding rounding) {
  const std::tuple wanted(frames_, block_, rounding);
  if (!factors.given() && plain_frames_ == wanted) return;
  plain_frames_ = factors.given() ? std::nullopt : std::optional(wanted);
  lay_out(frames_in(block_), factors,
          dense_frames_.emplace(frame_memory_, block_.size(), pixel_columns(), rounding, bound));
}

// With free scales, the sample's slices are divided by the typical u rather than by their own.
View<Moments> Products::measure_pixels(std::optional<float> level) const {
  View<Moments> pixels = pixel_moments_.part({0, frames_->good});
  Mixture mixture;
  if (level) {
    mixture = {static_cast<float>(free_scales_ ? *level * std::exp(-mean_total_) : *level), 1,
               frames_->background.data()};
  }
  emc::measure_pixels(slicer_, form_, mixture, sample_, pixels);
  return pixels;
}

std::vector<FrameMoments> Products::measure(Range frames, std::optional<float> level) {
  const View<Moments> pixels = measure_pixels(level);
  // Each rank measures some frames and leaves the rest 0, so that a sum gathers them.
  std::vector<FrameMoments> moments(frames.size());
  const Range own = share_of(frames, ranks_.size(), ranks_.rank());
  for (const Range block : split_range(own, frame_moments_.size())) {
    const View<FrameMoments> part = frame_moments_.part({0, block.size()});
    measure_frames(frames_in(block), form_, pixels, part);
    copy(part, view_of(moments).part(block.shifted(-frames.begin)));
  }
  ranks_.allreduce_in_place({reinterpret_cast<double*>(moments.data()),
                             sizeof(FrameMoments) / sizeof(double) * moments.size()});
  return moments;
}

double Products::expand(Rounding rounding, double bound) {
  slices_.emplace(slice_memory_, hypothesis_columns(), padded(frames_->good), rounding, bound);
  emc::expand(slicer_, form_, hypotheses_, pixel_moments_.part({0, frames_->good}), *slices_,
              totals_);
  return set_hypothesis_terms();
}

double Products::keep_slices() {
  take_slices(slicer_, form_, hypotheses_, frames_->good, frames_->pixels.size(), free_scales_,
              kept_slices_, totals_);
  return set_hypothesis_terms();
}

double Products::set_hypothesis_terms() {
  std::vector<double> totals = download(totals_);
  if (free_scales_) {
    std::vector<float> inverses(totals.size());
    for (std::size_t i = 0; i < totals.size(); ++i) {
      const double size = form_.floored_total(totals[i], frames_->good);
      inverses[i] = static_cast<float>(1 / size);
      totals[i] = std::log(size);
    }
    staged(inverses, inverse_totals_);
  }
  double weighted = 0;
  for (std::size_t i = 0; i < totals.size(); ++i)
    weighted += host_hypotheses_[i].weight * totals[i];
  mean_total_ = ranks_.allreduce(weighted) / total_weight_;
  std::vector<HypothesisTerms> terms(totals.size());
  for (std::size_t i = 0; i < totals.size(); ++i) {
    terms[i] = {form_.logarithm ? std::log(host_hypotheses_[i].weight) : 0.0F,
                static_cast<float>(totals[i] - mean_total_)};
  }
  staged(terms, hypothesis_terms_);
  return mean_total_;
}

LevelSlices Products::level_slices() const {
  return {kept_slices_.reshaped({hypotheses_.size(), pixel_columns()}),
          frames_->pixels.size(),
          {level_, 1, frames_->background.data()}};
}

void Products::mix(float level, Rounding rounding, double bound, bool with_shares) {
  const float ratio = std::exchange(level_, level) / level;
  const RoundedMatrix& logarithms =
      slices_.emplace(slice_memory_, hypothesis_columns(), padded(frames_->good), rounding, bound);
  const RoundedMatrix& shares = shares_.emplace(share_memory_, logarithms.rows, logarithms.columns,
                                                logarithms.coarse().rounding, 1);
  level_slices().mix(form_, pixel_moments_.part({0, frames_->good}), logarithms,
                     with_shares ? &shares : nullptr, has_sums_ ? sums() : View<float>(), ratio);
}

ScoreRows Products::multiply(Range block) {
  block_ = block;
  const bool exact = slices_->rounding == Rounding::split && frames_->exact_in_half;
  lay_out_block({}, frames_->largest, exact ? Rounding::half : slices_->rounding);
  multiply_rows(dense_frames_->leading(slices_->columns), *slices_, scores());
  return {device_,
          block.size(),
          score_memory_.data(),
          hypotheses_.data(),
          hypothesis_terms_.data(),
          static_cast<int>(hypotheses_.size()),
          hypothesis_columns()};
}

std::vector<double> Products::signal_photons() {
  const View<float> photons = weight_memory_.reshaped(scores().shape());
  multiply_rows(dense_frames_->coarse().leading(shares_->columns), *shares_, photons);
  const View<double> sums = signal_photons_.part({0, block_.size()});
  sum_row_products(scores(), photons, sums);
  return ranks_.allreduce_each(download(sums));
}

Update Products::add(const View<const FrameTerms>& terms, float cut,
                     const std::vector<float>& factors, Index sparse_terms) {
  // Rounding errors average out over frames, so the update needs only the high part of split
  // values.
  const Rounding coarse = slices_->coarse().rounding;
  const bool sparse = static_cast<double>(sparse_terms) * sparse_cost(device_, coarse) <
                      static_cast<double>(sums().size() * block_.size());

  const Rounding rounding = sparse ? Rounding::none : coarse;
  const RoundedMatrix weights(rounding == Rounding::none ? score_memory_ : weight_memory_,
                              block_.size(), hypothesis_columns(), rounding, 1);
  emc::weigh(scores(), terms, cut, weights, evidence_);
  const View<const float> by = factors.empty() ? View<float>() : staged(factors, factors_);
  const bool adds = std::exchange(has_sums_, true);
  if (sparse) {
    if (!adds) zero_bytes(sum_memory_.data(), device_, sums().bytes());
    add_sparse(frames_in(block_), by, scores(), cut, sums());
    return Update::sparse;
  }
  if (by.given()) {
    lay_out_block(by, frames_->largest * *std::max_element(factors.begin(), factors.end()), coarse);
  }
  multiply_columns(weights, dense_frames_->coarse(), adds, sums());
  return Update::dense;
}

// A merge is linear in N once the evidence of all frames is known, so N need not travel.
Compression Products::compression(Pooling pooling) {
  if (!has_sums_) zero_bytes(sum_memory_.data(), device_, sums().bytes());
  if (has_sums_ && frames_->background.given()) level_slices().keep_signal(sums());
  sum_evidence(evidence_, total_evidence_);
  if (same_rotations_.size() > 1) {
    std::vector<Evidence> all = download(total_evidence_);
    same_rotations_.allreduce_in_place({reinterpret_cast<double*>(all.data()), 2 * all.size()});
    staged(all, total_evidence_);
  }
  return {pooling,
          frames_->pixels,
          frames_->shell_order,
          hypotheses_,
          symmetry_,
          sums(),
          total_evidence_,
          free_scales_ ? inverse_totals_.data() : nullptr,
          1 / static_cast<float>(same_rotations_.size())};
}

}  // namespace ff::emc
