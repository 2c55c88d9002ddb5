#pragma once

#include "src/solve/normal_equations.hpp"

namespace ff {

/// The sum of the ranks' own normal operators, on flat vectors of which each rank holds one
/// contiguous block, its *piece*. It applies an allgather, the rank's operator and a
/// reduce-scatter. That moves no more data than an allreduce, and no rank repeats another's vector
/// arithmetic.
class SplitNormal final : public NormalOperator {
 public:
  /// Arrays of the whole size that it allocates, on more than one rank.
  static constexpr int arrays = 2;

  /// `own` is this rank's term. It takes whole flat vectors, does not communicate, and must outlive
  /// this.
  SplitNormal(NormalOperator& own, const Communicator& ranks);

  void apply(const View<const float>& x, const View<float>& y) override;

  template <class T>
  [[nodiscard]] View<T> piece_of(const View<T>& whole) const {
    return whole.part(space().box[0]);
  }

  /// Fills in the other ranks' pieces. Collective.
  void complete(const View<float>& whole) const;

 private:
  [[nodiscard]] View<const float> gathered(const View<const float>& piece) const;

  NormalOperator& own_;
  /// The input and output of `own_`, padded so that all pieces are equal.
  Array<float> factor_;
  Array<float> product_;
};

}  // namespace ff
