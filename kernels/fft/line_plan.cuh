// The plan by which a block takes the FFT of a zero-padded line in shared memory. line_stages.cuh
// runs it.
//
// A line x of `pixels` values is padded to any length P = Q L. Its spectrum is split into Q
// interleaved sets of frequency bins, called phases. Phase a holds the bins Q k + a, and is the
// L-point transform of x[n] exp(-2 pi i a n / P), folded: values whose n agree modulo L are added.
//
// Only one phase is in shared memory at a time. For twofold padding Q is 2 and nothing folds, so no
// zero is ever stored. Q is larger where L values would not fit in shared memory, or where P has
// prime factors that no stage handles. The cost is that the line is read Q times.
#pragma once

#include <bit>

#include "kernels/core/gpu/launch.cuh"
#include "kernels/fft/butterflies.cuh"
#include "kernels/fft/fft.hpp"

namespace ff {

constexpr int most_line_threads = 512;  // with 128 registers each, they fill a multiprocessor

/// Further radices, for the first stage only. A hologram's side is a multiple of its number of
/// views, which often has such a factor.
using FirstRadices = std::integer_sequence<int, 7, 11, 13, 17>;

/// The values at one position of a block's two lines, which share their twiddles and addresses.
struct alignas(16) Pair {
  Cx a;
  Cx b;
};

/// One stage of an in-place FFT by decimation in frequency.
struct LineStage {
  int radix;
  int count;         ///< of its butterflies
  int spacing;       ///< between a butterfly's inputs, in positions of the line
  int stride;        ///< the same in shared memory, including LineLayout::gaps
  unsigned inverse;  ///< 2^32 / spacing, rounded up, to divide by it
  const Cx* powers;  ///< [b, position within the spacing]: the twiddle of output 2^b
  int of_warp;       ///< butterflies per warp, if LineLayout::by_warps
};

struct LineLayout {
  static constexpr int most_stages = 6;

  int pixels;
  int length;  ///< L
  int phases;  ///< Q
  int stage_count;
  LineStage stages[most_stages];

  /// The first stage cuts a line into independent sub-transforms. If this is set, each warp takes
  /// whole ones, so later stages synchronise only the warp and not the block.
  bool by_warps;

  /// If the last radix is even, one unused Pair follows each of its butterflies in shared memory,
  /// to avoid bank conflicts. This is 2^32 / that radix, rounded up, to divide by it; or 0 for no
  /// gaps.
  unsigned gaps;

  /// Three tables whose product is exp(-2 pi i a n / P). In the first stage, input r of butterfly j
  /// in fold m is n = j + r spacing + m L.
  const Cx* within_turns;  ///< [a, j]
  const Cx* radix_turns;   ///< [a, r]
  const Cx* fold_turns;    ///< [a m mod Q]

  [[nodiscard]] FF_HD const LineStage& last() const { return stages[stage_count - 1]; }
};

class LinePlan {
 public:
  /// A block gets room for that many `copies` of its lines. The stages work on the first.
  LinePlan(Index pixels, Index padded, int copies = 1) {
    const int room = gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    layout_.pixels = static_cast<int>(pixels);
    std::vector<int> radices;
    for (Index phases = padded / pixels; radices.empty() || shared_bytes_ > room; ++phases) {
      const Index length = padded / phases;
      if (padded % phases != 0 || !is_smooth(length / first_radix(FirstRadices(), length)))
        continue;
      layout_.phases = static_cast<int>(phases);
      layout_.length = static_cast<int>(length);
      radices = ordered_radices(layout_.length);
      shared_bytes_ =
          layout_.length / radices.back() * (radices.back() | 1) * copies * int{sizeof(Pair)};
    }
    lay_out(radices);
    choose_threads();
  }

  [[nodiscard]] const LineLayout& layout() const { return layout_; }

  [[nodiscard]] Launch launch_size(Index blocks) const {
    return {static_cast<unsigned>(blocks), threads_, shared_bytes_};
  }

  /// The frequency bin of each entry, in the order [phase, output of the last stage, its
  /// butterfly], in which neighbouring threads hold neighbouring entries. Callers permute their
  /// tables to this order, so the spectrum is never sorted.
  [[nodiscard]] std::vector<int> bins() const {
    const LineStage& last = layout_.last();
    std::vector<int> found(Index{layout_.phases} * layout_.length);
    for (int bin = 0; bin < std::ssize(found); ++bin) {
      int place = 0;
      int digits = bin / layout_.phases;
      for (int i = 0; i < layout_.stage_count; digits /= layout_.stages[i++].radix) {
        place += digits % layout_.stages[i].radix * layout_.stages[i].spacing;
      }
      found[bin % layout_.phases * layout_.length + place % last.radix * last.count +
            place / last.radix] = bin;
    }
    return found;
  }

 private:
  /// 1 where none divides the length.
  template <int... Radix>
  static int first_radix(std::integer_sequence<int, Radix...>, Index length) {
    return std::max({(length % Radix == 0 ? Radix : 1)...});
  }

  /// There are at least two stages, since the first and the last access global memory. The last
  /// radix sets the access pattern of shared memory, where multiples of 8 do best and odd ones
  /// next. A large first radix keeps many loads in flight, and leaves a sub-transform for each
  /// warp.
  static std::vector<int> ordered_radices(int length) {
    const int first = first_radix(FirstRadices(), length);
    std::vector<int> radices = factorize(Radices(), length / first);
    const auto rank = [](int radix) { return std::tuple(radix % 8 == 0, radix % 2, radix); };
    std::sort(radices.begin(), radices.end(), [&](int a, int b) { return rank(a) < rank(b); });
    if (first == 1 && radices.size() > 2) {
      const auto largest = std::ranges::max_element(radices);
      std::rotate(radices.begin(), largest, largest + 1);
    }
    if (radices.empty()) radices = {1};
    if (first > 1 || radices.size() == 1) radices.insert(radices.begin(), first);
    return radices;
  }

  void lay_out(const std::vector<int>& radices) {
    const int length = layout_.length;
    const int phases = layout_.phases;
    const int last = radices.back();
    layout_.gaps = last % 2 == 0 ? ~0U / last + 1 : 0;
    int spacing = length;
    for (const int radix : radices) {
      ensure(layout_.stage_count < LineLayout::most_stages, "a line has too many factors");
      spacing /= radix;
      const Cx* const powers =
          table(static_cast<int>(std::bit_width(radix - 1U)), spacing,
                [&](int b, int j) { return std::ldexp(j, b) / (spacing * radix); });
      const int stride = spacing + (last % 2 == 0 ? spacing / last : 0);
      layout_.stages[layout_.stage_count++] = {
          radix, length / radix, spacing, stride, ~0U / spacing + 1, powers, 0};
    }
    const LineStage& first = layout_.stages[0];
    layout_.within_turns =
        table(phases, first.spacing, [&](int a, int j) { return 1.0 * a * j / phases / length; });
    layout_.radix_turns = table(phases, first.radix,
                                [&](int a, int r) { return 1.0 * a * r / phases / first.radix; });
    layout_.fold_turns = table(1, phases, [&](int, int m) { return 1.0 * m / phases; });
  }

  /// exp(-2 pi i turns(row, column)), on the GPU.
  template <class Turns>
  const Cx* table(int rows, int columns, Turns turns) {
    std::vector<Cx> values(Index{rows} * columns);
    for (int i = 0; i < rows * columns; ++i) values[i] = turn(-turns(i / columns, i % columns));
    return tables_.emplace_back(upload(values, Device::cuda)).data();
  }

  [[nodiscard]] int butterflies_of_warp(int stage, int threads) const {
    const int runs = layout_.stages[0].radix;
    return static_cast<int>(ceil_div(runs, threads / warp_size)) *
           (layout_.stages[stage].count / runs);
  }

  /// Chooses the block size, and by_warps, that maximise the blocks on a multiprocessor divided by
  /// the values that one thread works through.
  void choose_threads() {
    const int blocks_by_memory =
        gpu_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / (shared_bytes_ + 1024);
    double best = 0;
    for (const bool by_warps : {true, false}) {
      for (int threads = warp_size; threads <= most_line_threads; threads += warp_size) {
        Index work = 0;
        for (int i = 0; i < layout_.stage_count; ++i) {
          const Index turns = by_warps && i > 0
                                  ? ceil_div(butterflies_of_warp(i, threads), warp_size)
                                  : ceil_div(layout_.stages[i].count, threads);
          work += turns * layout_.stages[i].radix;
        }
        const int blocks = std::clamp(blocks_by_memory, 1, most_line_threads / threads);
        const double rate = blocks / static_cast<double>(work);
        if (rate <= best) continue;
        best = rate;
        threads_ = threads;
        layout_.by_warps = by_warps;
      }
    }
    for (int i = 1; i < layout_.stage_count; ++i) {
      layout_.stages[i].of_warp = butterflies_of_warp(i, threads_);
    }
  }

  LineLayout layout_{};
  int shared_bytes_ = 0;
  int threads_ = 0;
  std::vector<Array<Cx>> tables_;
};

}  // namespace ff
