// The rotations of singular_values.hpp, for a thread or for a block of them.
#pragma once

#include "kernels/solve/singular_values.hpp"

namespace ff::loops {

/// One matrix M of n vectors. Rotations turn [M | I] into [W | V], where W = V M has orthogonal
/// vectors whose lengths are the singular values. Then M -= V^H min(1, threshold / sigma) W, so
/// that their errors touch only the little that is taken away.
///
/// A team has `groups()` of `Team::lanes` members. A group takes a pair of vectors at a time, and
/// `sum` is over its lanes. All members call `meet`, `any` and `max`, which wait for the others.
template <class Team>
class Shrinkage {
 public:
  FF_KERNEL Shrinkage(const MatrixBatch& matrices, Index matrix, float* work)
      : matrices_(matrices), matrix_(matrix), work_(work) {}

  FF_KERNEL void run(float threshold) const {
    float largest = 0;
    each_value([&](int, int, const Cx& value) {
      largest = fmaxf(largest, fmaxf(fabsf(value.re), fabsf(value.im)));
    });
    largest = Team::max(largest);
    if (largest < 1e-30F) {
      each_value([](int, int, Cx& value) { value = {}; });
      return;
    }
    load(1 / largest);
    // Shorter vectors than these are all taken away, or are rounding errors.
    const float floor = fmaxf(threshold / largest, 1e-6F);
    constexpr int most_sweeps = 30;
    for (int done = 0; done < most_sweeps && sweep(floor * floor); ++done) {
    }
    take_away(threshold / largest, largest);
  }

 private:
  /// The real parts of a vector of [W | V]. Its imaginary parts follow.
  [[nodiscard]] FF_KERNEL float* vector_at(int number) const {
    return work_ + Index{number} * 2 * width_;
  }

  template <class Visit>
  FF_KERNEL void each_value(Visit visit) const {
    for (int vector = Team::group(); vector < count_; vector += Team::groups()) {
      for (int i = Team::lane(); i < length_; i += Team::lanes)
        visit(vector, i, matrices_.at(matrix_, vector, i));
    }
  }

  FF_KERNEL void load(float gain) const {
    for (int vector = Team::group(); vector < count_; vector += Team::groups()) {
      float* const own = vector_at(vector);
      for (int i = Team::lane(); i < width_; i += Team::lanes) {
        const Cx value = i < length_ ? gain * matrices_.at(matrix_, vector, i)
                                     : Cx{i - length_ == vector ? 1.0F : 0.0F, 0};
        own[i] = value.re;
        own[width_ + i] = value.im;
      }
    }
    Team::meet();
  }

  /// Rotates each pair once, as in a round-robin tournament. Returns whether any was so far from
  /// orthogonal that another sweep is needed: each about squares the cosines.
  [[nodiscard]] FF_KERNEL bool sweep(float floor_squared) const {
    const int last = (count_ - 1) | 1;
    bool unsettled = false;
    for (int round = 0; round < last; ++round) {
      for (int pair = Team::group(); 2 * pair < last; pair += Team::groups()) {
        const int first = (round + pair) % last;
        const int second = pair == 0 ? last : (round + last - pair) % last;
        if (second < count_ && rotate(vector_at(first), vector_at(second), floor_squared) > 1e-9F)
          unsettled = true;
      }
      Team::meet();
    }
    return Team::any(unsettled);
  }

  /// (a, b) <- (c a - z b, conj(z) a + c b). Returns the squared cosine that was between them.
  FF_KERNEL float rotate(float* a, float* b, float floor_squared) const {
    const int width = width_;
    float aa = 0;
    float bb = 0;
    float re = 0;
    float im = 0;
#pragma omp simd reduction(+ : aa, bb, re, im)
    for (int i = Team::lane(); i < length_; i += Team::lanes) {
      aa += a[i] * a[i] + a[width + i] * a[width + i];
      bb += b[i] * b[i] + b[width + i] * b[width + i];
      re += a[i] * b[i] + a[width + i] * b[width + i];
      im += a[width + i] * b[i] - a[i] * b[width + i];
    }
    aa = Team::sum(aa);
    bb = Team::sum(bb);
    const Cx product{Team::sum(re), Team::sum(im)};
    const float cosine_squared =
        squared(product) / (fmaxf(aa, floor_squared) * fmaxf(bb, floor_squared));
    if (!(cosine_squared > 1e-12F)) return 0;
    const float half = (bb - aa) / 2;
    const Cx tangent =
        1 / (half + copysignf(sqrtf(half * half + squared(product)), half)) * product;
    const float c = 1 / sqrtf(1 + squared(tangent));
    const Cx z = c * tangent;
#pragma omp simd
    for (int i = Team::lane(); i < width; i += Team::lanes) {
      const float ar = a[i];
      const float ai = a[width + i];
      const float br = b[i];
      const float bi = b[width + i];
      a[i] = c * ar - z.re * br + z.im * bi;
      a[width + i] = c * ai - z.re * bi - z.im * br;
      b[i] = c * br + z.re * ar + z.im * ai;
      b[width + i] = c * bi + z.re * ai - z.im * ar;
    }
    return cosine_squared;
  }

  /// The threshold is in the work space's `unit`.
  FF_KERNEL void take_away(float threshold, float unit) const {
    float* const shares = vector_at(count_);
    bool keeps = false;
    for (int vector = Team::group(); vector < count_; vector += Team::groups()) {
      const float* const own = vector_at(vector);
      float square = 0;
      for (int i = Team::lane(); i < length_; i += Team::lanes)
        square += squared({own[i], own[width_ + i]});
      const float singular = sqrtf(Team::sum(square));
      keeps = keeps || singular > threshold;
      if (Team::lane() == 0) shares[vector] = singular > threshold ? threshold / singular : 1;
    }
    keeps = Team::any(keeps);
    each_value([&](int vector, int i, Cx& value) {
      Cx taken{};
      for (int k = 0; k < count_; ++k) {
        const float* const own = vector_at(k);
        taken += shares[k] * conj({own[length_ + vector], own[width_ + length_ + vector]}) *
                 Cx{own[i], own[width_ + i]};
      }
      value = keeps ? value - unit * taken : Cx{};
    });
  }

  MatrixBatch matrices_;
  Index matrix_;
  float* work_;
  int count_ = matrices_.vectors();
  int length_ = matrices_.length();
  int width_ = length_ + count_;
};

}  // namespace ff::loops
