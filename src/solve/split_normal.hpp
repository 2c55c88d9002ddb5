#pragma once

#include "src/solve/normal_equations.hpp"

namespace ff {

/// The sum of the ranks' own operators, on vectors of which each rank holds one piece. It moves no
/// more data than a sum of whole vectors would, and no rank repeats another's vector arithmetic.
class SplitNormal final : public NormalOperator {
 public:
  /// Arrays of the whole size that it allocates, on more than one rank.
  static constexpr int arrays = 2;

  /// `own` takes flat whole vectors, does not sum, and must outlive this.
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
  Array<float> factor_;  ///< this and the next are padded to equal pieces
  Array<float> product_;
};

}  // namespace ff
