// Turns a block of frames' scores into probabilities, and brings their sums to the host.
#pragma once

#include "comm/communicator.hpp"
#include "kernels/core/background_copy.hpp"
#include "kernels/emc/softmax.hpp"
#include "src/emc/data/sampling.hpp"

namespace ff::emc {

/// A block's results over all ranks' hypotheses. They are on the host, and last until the next
/// block.
struct BlockSums {
  View<const Softmax> softmaxes;  ///< [frame]
  View<const float> information;  ///< [frame]
  View<const float> occupancies;  ///< [frame, mode], where there are several
  View<const float> survivors;    ///< [frame]: how many of this rank's P are over the cut
};

class Normalizer {
 public:
  /// The `ranks` have the same frames, and each has some hypotheses, mode by mode.
  Normalizer(const Communicator& ranks, Device device, const Sampling& sampling,
             const std::vector<Hypothesis>& own, Index block);

  static Index bytes(Index block, Index modes, int ranks);

  /// Replaces G by P. With `weighted`, the hypotheses' priors are their weights. Collective.
  BlockSums normalize(const ScoreRows& rows, const std::vector<FrameTerms>& terms, float cut,
                      bool weighted);

  /// As list_likely, once the rows hold P. A single rank must have all hypotheses.
  [[nodiscard]] std::vector<int> likely(const ScoreRows& rows) const;

  /// The last block's, on the device.
  [[nodiscard]] View<const FrameTerms> frame_terms() const { return frame_terms_; }
  [[nodiscard]] View<const Softmax> softmaxes() const { return softmaxes_; }

 private:
  Communicator ranks_;
  const Sampling& sampling_;
  Array<int> mode_starts_;
  Array<FrameTerms> frame_terms_;
  Array<Tally> tallies_;  ///< [rank, frame]
  Array<Softmax> softmaxes_;
  Array<float> survivors_;
  Array<float> frame_sums_;  ///< information, and then occupancies
  Array<int> likely_;
  HostBuffer host_softmaxes_;
  HostBuffer host_survivors_;
  HostBuffer host_frame_sums_;
};

}  // namespace ff::emc
