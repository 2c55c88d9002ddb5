#pragma once

#include "kernels/solve/singular_values.hpp"
#include "src/solve/penalties.hpp"

namespace ff {

/// Locally low rank: the sum of the singular values of each block's matrix of frames by pixels, for
/// complex images [frame, set, z, y, x]. Ranks may split the frames. They then swap those for a
/// share of the blocks in each call, and back.
class LocallyLowRank final : public Penalty {
 public:
  struct Settings {
    Index side;           ///< of a block; those at the faces may be shorter
    bool shifts = false;  ///< each call moves the blocks at random; otherwise they start at 0
    std::uint64_t seed = 0;
  };

  /// Collective, as is `prox`.
  LocallyLowRank(const Space& images, Settings settings);

  void prox(float weight, const View<float>& image) override;

  void visit(State& state) override { state.value("shifts", calls_); }

  /// In a whole block of an image [z, y, x].
  static Index pixels(const Shape& image, Index side);

  /// About the device memory for each of a rank's frames [set, z, y, x].
  static Index bytes_per_frame(const Shape& frame, Settings settings);

 private:
  /// Between own_frames_ and own_blocks_.
  void swap_with_peers(bool back) const;

  Space space_;
  Settings settings_;
  Shape block_;                ///< [z, y, x]
  Shape blocks_;               ///< [set, z, y, x]: how many lie along each axis
  std::vector<Range> frames_;  ///< by rank
  Array<Complex> own_frames_;  ///< [block, own frame, pixel], with zeros beyond the faces
  Array<Complex> own_blocks_;  ///< [own block, its frame, pixel] of one rank after another
  Array<RowPlaces> rows_;      ///< of the blocks that this rank shrinks
  MatrixBatch matrices_{};
  Array<float> work_;
  std::uint64_t calls_ = 0;
};

}  // namespace ff
