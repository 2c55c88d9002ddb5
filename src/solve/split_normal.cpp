#include "src/solve/split_normal.hpp"

namespace ff {
namespace {

Index piece_length(const Space& whole, const Communicator& ranks) {
  constexpr Index alignment = 32;  // floats
  return ceil_div(whole.shape[0], alignment * ranks.size()) * alignment;
}

Space space_of_pieces(const Space& whole, const Communicator& ranks) {
  const auto start = [&](int rank) {
    return std::min(rank * piece_length(whole, ranks), whole.shape[0]);
  };
  const Range piece{start(ranks.rank()), start(ranks.rank() + 1)};
  return {{piece.size()}, whole.device, ranks, whole.shape, {piece}};
}

}  // namespace

SplitNormal::SplitNormal(NormalOperator& own, const Communicator& ranks)
    : NormalOperator(space_of_pieces(own.space(), ranks)), own_(own) {
  if (ranks.size() == 1) return;
  factor_ = zeros<float>({piece_length(own.space(), ranks) * ranks.size()}, space().device);
  product_ = zeros<float>(factor_.shape(), space().device);
}

View<const float> SplitNormal::gathered(const View<const float>& piece) const {
  copy(piece, piece_of(factor_));
  space().holders.allgather(factor_);
  return factor_.reshaped(space().whole);
}

void SplitNormal::apply(const View<const float>& x, const View<float>& y) {
  if (!factor_.given()) return own_.apply(x, y);
  own_.apply(gathered(x), product_.reshaped(space().whole));
  space().holders.reduce_scatter(product_);
  copy(piece_of(product_), y);
}

void SplitNormal::complete(const View<float>& whole) const {
  if (factor_.given()) copy(gathered(piece_of(whole)), whole);
}

}  // namespace ff
