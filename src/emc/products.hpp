// The two matrix products of an iteration, for one rank's hypotheses and one block of frames at a
// time. With K [frame, pixel] and X [hypothesis, pixel] as in noise_model.hpp:
//   G = K X^T gives the scores, whose softmax over all ranks' hypotheses is P [frame, hypothesis];
//   N += P^T K sums the frames into new slices [hypothesis, pixel].
// With a background, each level of frames has its own X, and N += S (P^T K).
#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "kernels/emc/background.hpp"
#include "src/emc/data/sampling.hpp"
#include "src/emc/device_frames.hpp"

namespace ff::emc {

struct ProductSizes {
  Index hypotheses;
  Index modes;
  Index good_pixels;  ///< these two are the most of any detector
  Index pixels;
  Index block;  ///< frames
  int ranks;
  Index background_frames = 0;  ///< the most of any detector that has a background

  /// With a Normalizer's.
  [[nodiscard]] Index bytes() const;
};

enum class Update : std::uint8_t { dense, sparse };

/// For each detector, call `begin`, `measure` and `expand`; then `multiply` and `add` for each
/// block; and at last `compression`. With a background, `keep_slices` takes the place of `expand`,
/// and each level's blocks follow its `mix`. The ranks of a row of the grid make
/// the same calls, and the rows differ only in their frames.
class Products {
 public:
  Products(const RankGrid& ranks, Device device, const Sampling& sampling,
           const ProductSizes& sizes);

  [[nodiscard]] const std::vector<Hypothesis>& hypotheses() const { return host_hypotheses_; }

  /// Clears N. With `free_scales`, ln u takes the place of u, and each slice's evidence is divided
  /// by its u.
  void begin(const DeviceFrames& frames, Slicer slicer, SliceForm form, bool free_scales);

  /// From now on, ranges of frames count in this order.
  void reorder(const std::vector<int>& order);

  /// Estimates each pixel's mean and variance of X over the hypotheses. Returns what they imply for
  /// each frame: the offset from centring X, and the spread that governs rounding errors.
  std::vector<FrameMoments> measure(Range frames, std::optional<float> level);

  /// Makes X less each pixel's mean, whose magnitude must be under `bound`. Returns the weighted
  /// mean of u, as does the next.
  double expand(Rounding rounding, double bound);

  double keep_slices();

  /// Makes X for the level that was last measured, and S too if `signal_photons` will be called.
  void mix(float level, Rounding rounding, double bound, bool with_shares);

  /// Queues the product G for a block of frames. A Normalizer then turns it into P.
  ScoreRows multiply(Range block);

  /// Each frame's sum of P K S over the good pixels and all ranks' hypotheses.
  std::vector<double> signal_photons();

  /// Adds P^T K, by a dense product or by one of that many `sparse_terms`, whichever is faster.
  /// Each frame is multiplied by its factor, if there are any, and P up to `cut` are left out.
  Update add(const View<const FrameTerms>& terms, float cut, const std::vector<float>& factors,
             Index sparse_terms);

  /// What a Merger needs to merge this rank's part of N into the model.
  [[nodiscard]] Compression compression(Pooling pooling);

 private:
  [[nodiscard]] Index hypothesis_columns() const { return padded(hypotheses_.size()); }
  [[nodiscard]] Index pixel_columns() const { return padded(frames_->pixels.size()); }
  [[nodiscard]] View<float> scores() const;
  [[nodiscard]] View<float> sums() const;
  [[nodiscard]] SparseFrames frames_in(Range frames) const;
  [[nodiscard]] LevelSlices level_slices() const;
  View<Moments> measure_pixels(std::optional<float> level) const;
  double set_hypothesis_terms();
  void lay_out_block(const View<const float>& factors, double bound, Rounding rounding);

  Communicator ranks_;  ///< those with the same frames
  Communicator same_rotations_;
  Device device_;
  double total_weight_;
  std::vector<Hypothesis> host_hypotheses_;
  Array<Hypothesis> hypotheses_;
  Array<Hypothesis> sample_;  ///< a sample of all ranks' hypotheses, the same on each rank
  Array<RotationMatrix> symmetry_;

  Array<Moments> pixel_moments_;
  Array<double> totals_;
  Array<HypothesisTerms> hypothesis_terms_;
  Array<Evidence> evidence_;
  Array<Evidence> total_evidence_;
  Array<float> inverse_totals_;
  Array<float> slice_memory_;
  Array<float> sum_memory_;

  Array<float> frame_memory_;
  Array<float> score_memory_;
  Array<float> weight_memory_;  ///< for rounded P, and for K S^T
  Array<FrameMoments> frame_moments_;
  Array<float> factors_;

  // These serve a background.
  Array<float> kept_slices_;
  Array<float> share_memory_;
  Array<int> order_;
  Array<double> signal_photons_;

  const DeviceFrames* frames_ = nullptr;
  Slicer slicer_{};
  SliceForm form_{};
  bool free_scales_ = false;
  bool is_reordered_ = false;
  bool has_sums_ = false;  ///< otherwise N counts as 0, whatever its memory holds
  double mean_total_ = 0;
  float level_ = 0;
  Range block_;
  std::optional<RoundedMatrix> slices_;
  std::optional<RoundedMatrix> shares_;
  std::optional<RoundedMatrix> dense_frames_;
  /// What dense_frames_ holds, if it has no factors. A run of one block lays it out only once.
  std::optional<std::tuple<const DeviceFrames*, Range, Rounding>> plain_frames_;
};

}  // namespace ff::emc
