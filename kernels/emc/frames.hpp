// Frames K [frame, pixel]. They stay sparse in memory, and are laid out as a dense matrix one block
// of frames at a time.
#pragma once

#include "kernels/emc/expand.hpp"

namespace ff::emc {

/// A pixel that is not 0. A frame lists a pixel at most once.
struct alignas(8) Entry {
  int pixel;
  float value;
};

/// Frame d has the entries starts[d], ..., starts[d + 1] - 1.
struct SparseFrames {
  const Index* starts;
  const Entry* entries;
  Index count;
  const int* order = nullptr;  ///< unless null, the frames are those with these numbers

  struct Stretch {
    Index begin;
    Index end;
  };

  [[nodiscard]] FF_HD Stretch entries_of(Index frame) const {
    const Index* const start = starts + (order == nullptr ? frame : order[frame]);
    return {start[0], start[1]};
  }
};

/// Sums over a frame's pixels, with the mean and variance of each pixel's X (see expand.hpp).
struct FrameMoments {
  double offset;  ///< sum of K mean: what centring X takes out of the frame's products
  double spread;  ///< sum of K^2 variance: rounding errors in the products scale with its root
  double total;   ///< sum of g K
};

/// Sums over the pixels that have moments.
void measure_frames(SparseFrames frames, SliceForm form, const View<const Moments>& pixels,
                    const View<FrameMoments>& moments);

/// Writes the frames as the rows of a dense matrix, each times its factor if factors are given.
void lay_out(SparseFrames frames, const View<const float>& factors, const RoundedMatrix& dense);

/// sums [hypothesis, pixel] += P^T (factors K), taking only the probabilities P [frame, hypothesis]
/// that are over `cut`.
void add_sparse(SparseFrames frames, const View<const float>& factors,
                const View<const float>& probabilities, float cut, const View<float>& sums);

/// Larger blocks of frames would make the matrix products no faster.
Index frames_per_block(Device device);

/// How many terms of a dense product take as long as one of add_sparse.
double sparse_cost(Device device, Rounding dense);

struct SparseProduct {
  SparseFrames frames;
  const float* factors;
  const float* probabilities;
  int hypotheses;
  float cut;
  float* sums;
  Index pixels;
};

void add_sparse(Cuda, const SparseProduct& product);

namespace loops {

struct MeasureFrame {
  SparseFrames frames;
  SliceForm form;
  const Moments* pixels;
  int pixel_count;
  FrameMoments* moments;

  template <class Team>
  FF_KERNEL void operator()(Index frame, Team team) const {
    double offset = 0;
    double spread = 0;
    double own = 0;
    const auto [begin, end] = frames.entries_of(frame);
    for (Index i = begin + team.member(); i < end; i += Team::size) {
      const Entry entry = frames.entries[i];
      if (entry.pixel >= pixel_count) continue;
      const double value = entry.value;
      offset += value * pixels[entry.pixel].mean;
      spread += value * value * pixels[entry.pixel].variance;
      own += form.g(entry.pixel) * value;
    }
    const FrameMoments total{team.sum(offset), team.sum(spread), team.sum(own)};
    if (team.member() == 0) moments[frame] = total;
  }
};

struct LayOut {
  SparseFrames frames;
  const float* factors;
  RoundedMatrix dense;

  template <class Team>
  FF_KERNEL void operator()(Index frame, Team team) const {
    const float factor = factors == nullptr ? 1 : factors[frame];
    const auto [begin, end] = frames.entries_of(frame);
    for (Index i = begin + team.member(); i < end; i += Team::size) {
      const Entry entry = frames.entries[i];
      dense.put(frame * dense.stride + entry.pixel, factor * entry.value);
    }
  }
};

}  // namespace loops
}  // namespace ff::emc
