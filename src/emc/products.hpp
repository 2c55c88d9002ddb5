// The two matrix products of an iteration, for one rank's hypotheses and one block of frames at a
// time. With K [frame, pixel] and X [hypothesis, pixel] as in noise_model.hpp:
//   G = K X^T gives the scores, whose softmax over all ranks' hypotheses is P [frame, hypothesis];
//   N += P^T K sums the frames into new slices [hypothesis, pixel].
#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "kernels/core/background_copy.hpp"
#include "kernels/emc/compress.hpp"
#include "kernels/emc/envelope.hpp"
#include "src/emc/data/frame_set.hpp"
#include "src/emc/data/sampling.hpp"

namespace ff::emc {

/// A FrameGroup on the device.
struct DeviceFrames {
  /// The envelope is on the host.
  DeviceFrames(const FrameGroup& group, Envelope envelope, Device device);

  [[nodiscard]] SparseFrames part(Range frames) const;

  std::vector<FrameFacts> facts;
  std::vector<Index> host_starts;
  double mean_count;  ///< over all ranks' frames
  Index good;
  float largest;
  bool exact_in_half;   ///< whether float16 holds every value exactly
  Array<Pixel> pixels;  ///< their corrections include the envelope
  Array<int> shell_order;
  Array<Index> starts;
  Array<Entry> entries;
};

struct ProductSizes {
  Index hypotheses;
  Index modes;
  Index good_pixels;  ///< these two are the most of any detector
  Index pixels;
  Index block;  ///< frames
  int ranks;

  [[nodiscard]] Index bytes() const;
};

/// A block's results over all ranks' hypotheses. They are on the host, and last until the next
/// block.
struct BlockSums {
  View<const Softmax> softmaxes;  ///< [frame]
  View<const float> information;  ///< [frame]
  View<const float> occupancies;  ///< [frame, mode], where there are several
};

enum class Update : std::uint8_t { dense, sparse };

/// For each detector, call `measure` and `expand`; then `multiply`, `normalize` and `add` for each
/// block; and at last `compression`. The ranks of a row of the grid make the same calls, and the
/// rows differ only in their blocks.
class Products {
 public:
  Products(const RankGrid& ranks, Device device, const Sampling& sampling,
           const ProductSizes& sizes);

  [[nodiscard]] const std::vector<Hypothesis>& hypotheses() const { return host_hypotheses_; }

  /// Estimates each pixel's mean and variance of X over the hypotheses. Returns what they imply for
  /// each frame: the offset from centring X, and the spread that governs rounding errors.
  std::vector<FrameMoments> measure(const DeviceFrames& frames, Slicer slicer, SliceForm form);

  /// Makes X less each pixel's mean, and clears N. Its magnitude must be under `bound`. Returns the
  /// weighted mean of u. With `free_scales`, it takes ln u in place of u, and divides each slice's
  /// evidence by its u.
  double expand(Slicer slicer, SliceForm form, Rounding rounding, double bound, bool free_scales);

  /// Queues the product G for a block of frames.
  void multiply(Range block);

  /// Turns G into P. Probabilities up to `cut` are left out of the update.
  BlockSums normalize(const std::vector<FrameTerms>& terms, float cut);

  /// This rank's P [frame, hypothesis], with padded rows. Valid between `normalize` and `add`.
  [[nodiscard]] View<const float> probabilities() const { return scores(); }

  /// Adds P^T K to N, by a dense or a sparse product, whichever is faster. Each frame is multiplied
  /// by its factor, if there are any.
  Update add(const std::vector<float>& factors);

  /// What a Merger needs to merge this rank's part of N into the model.
  [[nodiscard]] Compression compression(Pooling pooling);

 private:
  [[nodiscard]] Index hypothesis_columns() const { return padded(hypotheses_.size()); }
  [[nodiscard]] Index pixel_columns() const { return padded(frames_->pixels.size()); }
  [[nodiscard]] View<float> scores() const;
  [[nodiscard]] View<float> sums() const;
  void lay_out_block(const View<const float>& factors, double bound, Rounding rounding);

  Communicator ranks_;  ///< those with the same frames
  Communicator same_rotations_;
  Device device_;
  double total_weight_;
  double hypothesis_count_;
  std::vector<Hypothesis> host_hypotheses_;
  Array<Hypothesis> hypotheses_;
  Array<Hypothesis> sample_;  ///< a sample of all ranks' hypotheses, the same on each rank
  Array<RotationMatrix> symmetry_;
  Array<int> mode_starts_;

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
  Array<float> weight_memory_;  ///< for rounded P
  Array<FrameMoments> frame_moments_;
  Array<FrameTerms> frame_terms_;
  Array<Tally> tallies_;  ///< [rank, frame]
  Array<Softmax> softmaxes_;
  Array<float> survivors_;
  Array<float> frame_sums_;  ///< information, and then occupancies
  Array<float> factors_;
  HostBuffer host_softmaxes_;
  HostBuffer host_survivors_;
  HostBuffer host_frame_sums_;

  const DeviceFrames* frames_ = nullptr;
  Range block_;
  float cut_ = 0;
  bool free_scales_ = false;
  bool has_sums_ = false;  ///< otherwise N counts as 0, whatever its memory holds
  float log_priors_ = 0;   ///< ln of the sum of exp(prior)
  std::optional<RoundedMatrix> slices_;
  std::optional<RoundedMatrix> dense_frames_;
  /// What dense_frames_ holds, if it has no factors. A run of one block lays it out only once.
  std::optional<std::tuple<const DeviceFrames*, Range, Rounding>> plain_frames_;
};

}  // namespace ff::emc
