// The two matrix products of an iteration, for one rank's states and a block of frames at a time:
// G = K X^T, the softmax over all ranks' states, and then N += P^T K.
#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "kernels/core/background_copy.hpp"
#include "kernels/emc/compress.hpp"
#include "src/emc/data/frame_set.hpp"
#include "src/emc/data/sampling.hpp"

namespace ff::emc {

/// A FrameGroup on the device.
struct DeviceFrames {
  /// Frees the group's entries.
  DeviceFrames(const FrameGroup& group, Device device);

  [[nodiscard]] SparseFrames part(Range frames) const;

  std::vector<FrameFacts> facts;
  std::vector<Index> host_starts;
  double mean_count = 0;
  Index good;
  float largest;
  bool exact_in_half;
  Array<Pixel> pixels;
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

/// Over all ranks' states. They are on the host, and last until the next block.
struct BlockSums {
  View<const Softmax> softmaxes;  ///< [frame]
  View<const float> information;  ///< [frame]
  View<const float> occupancies;  ///< [frame, mode], where there are several
};

enum class Update : std::uint8_t { dense, sparse };

/// A detector takes measure and expand, then for each block multiply, compete and add, and
/// at last compression. Every rank makes the same calls.
class Products {
 public:
  Products(Communicator ranks, Device device, const Sampling& sampling, const ProductSizes& sizes);

  [[nodiscard]] const std::vector<Hypothesis>& hypotheses() const { return host_hypotheses_; }

  /// Finds each pixel's mean of X, and returns what follows from that for each frame.
  std::vector<FrameMoments> measure(const DeviceFrames& frames, Slicer slicer, SliceForm form);

  /// Makes X, whose magnitude is under `bound`, and clears N. Returns the mean u.
  double expand(Slicer slicer, SliceForm form, Rounding rounding, double bound);

  /// Queues G.
  void multiply(Range block);

  /// Makes P, of which those over `cut` count.
  BlockSums normalize(const std::vector<FrameTerms>& terms, float cut);

  /// This rank's P [frame, padded state], between compete and add.
  [[nodiscard]] View<const float> probabilities() const { return scores(); }

  /// Adds the frames, times their factors if there are any, densely or sparsely as is faster.
  Update add(const std::vector<float>& factors);

  [[nodiscard]] Compression compression(Pooling pooling) const;

 private:
  [[nodiscard]] Index hypothesis_columns() const { return padded(hypotheses_.size()); }
  [[nodiscard]] Index pixel_columns() const { return padded(frames_->pixels.size()); }
  [[nodiscard]] View<float> scores() const;
  [[nodiscard]] View<float> sums() const;
  void lay_out_block(const View<const float>& factors, double bound, Rounding rounding);

  Communicator ranks_;
  Device device_;
  double total_weight_;
  double hypothesis_count_;
  std::vector<Hypothesis> host_hypotheses_;
  Array<Hypothesis> hypotheses_;
  Array<Hypothesis> sample_;  ///< of all ranks' states, and the same on each
  Array<RotationMatrix> symmetry_;
  Array<int> mode_starts_;

  Array<Moments> pixel_moments_;
  Array<double> totals_;
  Array<HypothesisTerms> hypothesis_terms_;
  Array<Evidence> evidence_;
  Array<float> total_evidence_;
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
  float log_priors_ = 0;  ///< ln of the sum of exp(prior)
  std::optional<RoundedMatrix> slices_;
  std::optional<RoundedMatrix> dense_frames_;
  /// What dense_frames_ holds, if it has no factors. A run of one block lays it out only once.
  std::optional<std::tuple<const DeviceFrames*, Range, Rounding>> plain_frames_;
};

}  // namespace ff::emc
