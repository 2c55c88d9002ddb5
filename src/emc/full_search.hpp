// Every frame meets every hypothesis, in matrix products.
#pragma once

#include "src/emc/frame_pass.hpp"
#include "src/emc/products.hpp"

namespace ff::emc {

class FullSearch final : public Search {
 public:
  FullSearch(const RankGrid& ranks, Device device, const Sampling& sampling,
             const ProductSizes& sizes);

  void run(FramePass& pass) override;

 private:
  /// Frames that share their slices, as places in the order of the products.
  struct Level {
    float value;  ///< signal over background, rounded
    Range frames;
  };

  void run_levels(FramePass& pass);
  [[nodiscard]] std::vector<Level> sort_into_levels(const FramePass& pass);
  [[nodiscard]] Rounding rounding_for(FramePass& pass, Range frames,
                                      const Communicator& ranks) const;
  void run_blocks(FramePass& pass, Range frames);

  RankGrid ranks_;
  const Sampling& sampling_;
  Index block_;
  Products products_;
  Normalizer normalizer_;
  std::vector<int> order_;
};

}  // namespace ff::emc
