// The tables of an FFT in place, by decimation in frequency.
#pragma once

#include "kernels/core/complex.hpp"

namespace ff {

struct FftStage {
  int radix;
  int spacing;        ///< between a butterfly's inputs
  unsigned inverse;   ///< 2^32 / spacing, rounded up, to divide by it; 0 for a spacing of 1
  int first_twiddle;  ///< the start of its table [position within the spacing, radix]
};

struct StageTables {
  static constexpr int most_stages = 5;

  StageTables(int length, const std::vector<int>& radices) {
    ensure(std::ssize(radices) <= most_stages, "a line has too many factors");
    int spacing = length;
    for (const int radix : radices) {
      spacing /= radix;
      stages.push_back({radix, spacing, ~0U / spacing + 1, static_cast<int>(twiddles.size())});
      for (int i = 0; i < spacing * radix; ++i) {
        const int exponent = i / radix * (i % radix);
        twiddles.push_back(turn(-1.0 * exponent / (spacing * radix)));
      }
      const std::size_t known = places.size();
      for (std::size_t f = known; f < known * radix; ++f)
        places.push_back(places[f % known] + static_cast<int>(f / known) * spacing);
    }
  }

  std::vector<FftStage> stages;
  std::vector<Cx> twiddles;
  std::vector<int> places{0};  ///< where each frequency lies in the end
};

}  // namespace ff
