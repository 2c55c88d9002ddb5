// Simulated frames.
#pragma once

#include "kernels/core/random.hpp"
#include "kernels/emc/model_grid.hpp"

namespace ff::emc {

struct Noise {
  bool poisson;
  float deviation;  ///< of normal noise
  std::uint64_t seed;
  const float* background = nullptr;  ///< is added to each pixel's mean, unless null
};

/// Draws frames [frame, pixel] whose mean is each shot's slice times its weight. A shot's number
/// selects its stream of random numbers.
void expose(Slicer slicer, const View<const Hypothesis>& shots, Noise noise,
            const View<float>& frames);

namespace loops {

struct Expose {
  Slicer slicer;
  const Hypothesis* shots;
  Noise noise;
  Index pixels;
  float* frames;

  FF_HD void operator()(Index i) const {
    const Hypothesis shot = shots[i / pixels];
    const double mean = shot.weight * slicer(shot, static_cast<int>(i % pixels)) +
                        (noise.background == nullptr ? 0 : noise.background[i % pixels]);
    const RandomWords words = random_words(noise.seed, shot.number, i % pixels);
    frames[i] = static_cast<float>(noise.poisson ? poisson(mean, words)
                                                 : mean + noise.deviation * normal(words));
  }
};

}  // namespace loops
}  // namespace ff::emc
