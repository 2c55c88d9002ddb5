#include "src/emc/products.hpp"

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

std::vector<RotationMatrix> turns_of(const Group& group) {
  std::vector<RotationMatrix> matrices(group.size());
  std::transform(group.begin(), group.end(), matrices.begin(), matrix_of);
  return matrices;
}

std::vector<int> mode_starts_of(const std::vector<Hypothesis>& hypotheses, Index modes) {
  std::vector<int> starts(modes + 1);
  for (const Hypothesis& hypothesis : hypotheses) ++starts[hypothesis.mode + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

std::vector<Pixel> with_envelope(std::vector<Pixel> pixels, Envelope envelope) {
  for (Pixel& pixel : pixels) pixel.correction *= envelope.at(pixel.position);
  return pixels;
}

/// Copies to the start of a buffer, and returns that part.
template <class T>
View<T> staged(const std::vector<T>& values, const View<T>& buffer) {
  View<T> part = buffer.part({0, std::ssize(values)});
  copy(view_of(values), part);
  return part;
}

/// Starts a copy to the host, and returns where it will be.
template <class T>
View<T> arriving(const View<T>& values, const HostBuffer& buffer) {
  View<T> place = buffer.as<T>({values.size()});
  start_download(values, place);
  return place;
}

}  // namespace

DeviceFrames::DeviceFrames(const FrameGroup& group, Envelope envelope, Device device)
    : facts(group.facts),
      host_starts(group.starts),
      mean_count(group.totals.count / static_cast<double>(group.totals.frames)),
      good(group.pixels.good),
      largest(group.largest),
      exact_in_half(group.whole_numbers && group.largest <= 2048),
      pixels(upload(with_envelope(group.pixels.pixels, envelope), device)),
      shell_order(upload(shell_order_of(group.pixels.pixels), device)),
      starts(upload(group.starts, device)),
      entries({std::ssize(group.entries)}, device) {
  copy(group.all_entries(), entries);
}

SparseFrames DeviceFrames::part(Range frames) const {
  return {starts.data() + frames.begin, entries.data(), frames.size()};
}

Index ProductSizes::bytes() const {
  const Index rows = padded(hypotheses);
  const Index floats = rows * (padded(good_pixels) + padded(pixels) + 2 * block) +
                       block * (padded(pixels) + 2 * modes + 5 * Index{ranks} + 39);
  const Index per_hypothesis =
      Index{sizeof(Hypothesis) + sizeof(double) + sizeof(float) + sizeof(HypothesisTerms)} +
      (evidence_groups(block) + 1) * Index{sizeof(Evidence)};
  return floats * Index{sizeof(float)} + rows * per_hypothesis +
         good_pixels * Index{sizeof(Moments) + sizeof(float)};
}

Products::Products(const RankGrid& ranks, Device device, const Sampling& sampling,
                   const ProductSizes& sizes)
    : ranks_(ranks.row),
      same_rotations_(ranks.column),
      device_(device),
      total_weight_(sampling.total_weight()),
      hypothesis_count_(static_cast<double>(sampling.count())),
      host_hypotheses_(sampling.hypotheses_of(ranks_.rank(), ranks_.size())),
      hypotheses_(upload(host_hypotheses_, device)),
      sample_(upload(sample_of(sampling), device)),
      symmetry_(upload(turns_of(sampling.symmetry), device)),
      mode_starts_(upload(mode_starts_of(host_hypotheses_, sizes.modes), device)),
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
      weight_memory_({multiplies_halves(device) ? score_memory_.size() : 0}, device),
      frame_moments_({sizes.block}, device),
      frame_terms_({sizes.block}, device),
      tallies_({sizes.ranks * sizes.block}, device),
      softmaxes_({sizes.block}, device),
      survivors_({sizes.block}, device),
      frame_sums_({sizes.block * (1 + sizes.modes)}, device),
      factors_({sizes.block}, device),
      host_softmaxes_(softmaxes_.bytes(), device),
      host_survivors_(survivors_.bytes(), device),
      host_frame_sums_(frame_sums_.bytes(), device) {}

View<float> Products::scores() const {
  return score_memory_.reshaped({block_.size(), hypothesis_columns()});
}

View<float> Products::sums() const {
  return sum_memory_.reshaped({hypothesis_columns(), pixel_columns()});
}

void Products::lay_out_block(const View<const float>& factors, double bound, Rounding rounding) {
  const std::tuple wanted(frames_, block_, rounding);
  if (!factors.given() && plain_frames_ == wanted) return;
  plain_frames_ = factors.given() ? std::nullopt : std::optional(wanted);
  lay_out(frames_->part(block_), factors,
          dense_frames_.emplace(frame_memory_, block_.size(), pixel_columns(), rounding, bound));
}

std::vector<FrameMoments> Products::measure(const DeviceFrames& frames, Slicer slicer,
                                            SliceForm form) {
  frames_ = &frames;
  const View<Moments> pixels = pixel_moments_.part({0, frames.good});
  measure_pixels(slicer, form, sample_, pixels);
  // Each rank measures some frames and leaves the rest 0, so that a sum gathers them.
  std::vector<FrameMoments> moments(frames.facts.size());
  const Range own = share_of({0, std::ssize(moments)}, ranks_.size(), ranks_.rank());
  for (const Range block : split_range(own, frame_moments_.size())) {
    const View<FrameMoments> part = frame_moments_.part({0, block.size()});
    measure_frames(frames.part(block), form, pixels, part);
    copy(part, view_of(moments).part(block));
  }
  ranks_.allreduce_in_place({reinterpret_cast<double*>(moments.data()),
                             sizeof(FrameMoments) / sizeof(double) * moments.size()});
  return moments;
}

double Products::expand(Slicer slicer, SliceForm form, Rounding rounding, double bound,
                        bool free_scales) {
  slices_.emplace(slice_memory_, hypothesis_columns(), padded(frames_->good), rounding, bound);
  emc::expand(slicer, form, hypotheses_, pixel_moments_.part({0, frames_->good}), *slices_,
              totals_);
  std::vector<double> totals = download(totals_);
  free_scales_ = free_scales;
  if (free_scales) {
    std::vector<float> inverses(totals.size());
    for (std::size_t i = 0; i < totals.size(); ++i) {
      const double size =
          std::max(totals[i], 0.0) + form.floor * static_cast<double>(frames_->good);
      inverses[i] = static_cast<float>(1 / size);
      totals[i] = std::log(size);
    }
    staged(inverses, inverse_totals_);
  }
  has_sums_ = false;
  zero_bytes(evidence_.data(), device_, evidence_.bytes());

  double weighted = 0;
  for (std::size_t i = 0; i < totals.size(); ++i)
    weighted += host_hypotheses_[i].weight * totals[i];
  const double mean = ranks_.allreduce(weighted) / total_weight_;
  std::vector<HypothesisTerms> terms(totals.size());
  for (std::size_t i = 0; i < totals.size(); ++i) {
    terms[i] = {form.logarithm ? std::log(host_hypotheses_[i].weight) : 0.0F,
                static_cast<float>(totals[i] - mean)};
  }
  staged(terms, hypothesis_terms_);
  log_priors_ = static_cast<float>(std::log(form.logarithm ? total_weight_ : hypothesis_count_));
  return mean;
}

void Products::multiply(Range block) {
  block_ = block;
  const bool exact = slices_->rounding == Rounding::split && frames_->exact_in_half;
  lay_out_block({}, frames_->largest, exact ? Rounding::half : slices_->rounding);
  multiply_rows(dense_frames_->leading(slices_->columns), *slices_, scores());
}

BlockSums Products::normalize(const std::vector<FrameTerms>& terms, float cut) {
  cut_ = cut;
  const Index count = block_.size();
  const View<FrameTerms> frame_terms = staged(terms, frame_terms_);
  const View<Tally> all = tallies_.part({0, ranks_.size() * count});
  const View<Tally> own = all.part(Range{0, count}.shifted(ranks_.rank() * count));
  if (hypotheses_.size() == 0) zero_bytes(own.data(), device_, own.bytes());
  score(hypotheses_, hypothesis_terms_, frame_terms, scores(), own);
  ranks_.allgather(as_floats(all));
  const View<Softmax> results = softmaxes_.part({0, count});
  join_tallies(all, frame_terms, results);
  const View<Softmax> softmaxes = arriving(results, host_softmaxes_);

  const Index modes = mode_starts_.size() > 2 ? mode_starts_.size() - 1 : 0;
  const View<float> both = frame_sums_.part({0, count * (1 + modes)});
  emc::normalize(hypothesis_terms_, frame_terms, results, cut, log_priors_, scores(), survivors_,
                 both);
  sum_modes(scores(), mode_starts_, both.part({count, both.size()}));
  arriving(survivors_, host_survivors_);
  ranks_.allreduce(both);
  const View<float> sums = arriving(both, host_frame_sums_);
  finish_downloads(device_);
  return {softmaxes, sums.part({0, count}), sums.part({count, sums.size()})};
}

Update Products::add(const std::vector<float>& factors) {
  const float* const survivors = host_survivors_.as<float>({block_.size()}).data();
  double sparse_terms = 0;
  for (Index i = 0; i < block_.size(); ++i) {
    const Index* const start = &frames_->host_starts[block_.begin + i];
    sparse_terms += survivors[i] * static_cast<double>(start[1] - start[0]);
  }
  // Rounding errors average out over frames, so the update needs only the high part of split
  // values.
  const Rounding coarse = slices_->coarse().rounding;
  const bool sparse = sparse_terms * sparse_cost(device_, coarse) <
                      static_cast<double>(sums().size() * block_.size());

  const Rounding rounding = sparse ? Rounding::none : coarse;
  const RoundedMatrix weights(rounding == Rounding::none ? score_memory_ : weight_memory_,
                              block_.size(), hypothesis_columns(), rounding, 1);
  emc::weigh(scores(), frame_terms_, cut_, weights, evidence_);
  const View<const float> by = factors.empty() ? View<float>() : staged(factors, factors_);
  const bool adds = std::exchange(has_sums_, true);
  if (sparse) {
    if (!adds) zero_bytes(sum_memory_.data(), device_, sums().bytes());
    add_sparse(frames_->part(block_), by, scores(), cut_, sums());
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
