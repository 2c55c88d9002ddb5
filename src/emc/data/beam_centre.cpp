#include "src/emc/data/beam_centre.hpp"

#include <cmath>

#include "kernels/core/elementwise.hpp"
#include "src/core/parabola.hpp"
#include "src/core/quantile.hpp"

namespace ff::emc {
namespace {

/// Twice a centre, so that a pixel's mate is a pixel.
using Doubled = std::array<Index, 2>;

class Symmetry {
 public:
  /// Logarithms keep the brightest pixels from ruling.
  Symmetry(std::vector<float> powder, Shape shape)
      : values_(std::move(powder)), shape_(std::move(shape)) {
    std::vector<float> lit = values_;
    std::erase_if(lit, [](float value) { return !(value > 0); });
    const double unit = lit.empty() ? 1 : quantile(lit, 0.5);
    for (float& value : values_) value = static_cast<float>(std::asinh(value / unit));
  }

  /// Over every `stride`-th row and column. It is 1 where it cannot be told.
  [[nodiscard]] double mismatch(Doubled centre, Index stride) const {
    constexpr double fewest_pairs = 64;
    double count = 0;
    double sum = 0;
    double squares = 0;
    double differences = 0;
    for (Index y = std::max<Index>(centre[0] - shape_[0] + 1, 0);
         y < std::min(centre[0] + 1, shape_[0]); y += stride) {
      for (Index x = std::max<Index>(centre[1] - shape_[1] + 1, 0);
           x < std::min(centre[1] + 1, shape_[1]); x += stride) {
        const double one = values_[y * shape_[1] + x];
        const double mate = values_[(centre[0] - y) * shape_[1] + centre[1] - x];
        if (!std::isfinite(one + mate)) continue;
        count += 2;
        sum += one + mate;
        squares += one * one + mate * mate;
        differences += (one - mate) * (one - mate);
      }
    }
    const double variation = count < 2 * fewest_pairs ? 0 : squares - sum * sum / count;
    return variation > 1e-9 * squares ? differences / variation : 1;
  }

  /// The best of those up to `steps` steps from the middle one.
  [[nodiscard]] Doubled best_near(Doubled middle, Index steps, Doubled step, Index stride) const {
    const Index side = 2 * steps + 1;
    const auto candidate = [&](Index i) {
      return Doubled{middle[0] + (i / side - steps) * step[0],
                     middle[1] + (i % side - steps) * step[1]};
    };
    std::vector<double> found(side * side);
    for_each(Cpu{}, side * side, [&](Index i) { found[i] = mismatch(candidate(i), stride); });
    return candidate(std::ranges::min_element(found) - found.begin());
  }

 private:
  std::vector<float> values_;
  Shape shape_;
};

}  // namespace

std::optional<BeamCentre> find_beam_centre(const std::vector<float>& powder, const Shape& shape,
                                           std::array<double, 2> start) {
  const Symmetry symmetry(powder, shape);
  const Doubled first{std::lround(2 * start[0]), std::lround(2 * start[1])};
  const Index shorter = std::min(shape[0], shape[1]);
  const Index steps = std::clamp<Index>(shorter / 2, 1, 32);
  Doubled step{ceil_div(shape[0], 2 * steps), ceil_div(shape[1], 2 * steps)};
  Doubled best = symmetry.best_near(first, steps, step, ceil_div(shorter, 128));
  while (step != Doubled{1, 1}) {
    step = {ceil_div(step[0], 2), ceil_div(step[1], 2)};
    best = symmetry.best_near(best, 3, step, ceil_div(shorter, 1024));
  }
  BeamCentre centre{{}, symmetry.mismatch(best, 1), symmetry.mismatch(first, 1)};
  if (centre.mismatch >= 1) return std::nullopt;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto beside = [&](Index offset) {
      Doubled other = best;
      other.at(axis) += offset;
      return symmetry.mismatch(other, 1) - centre.mismatch;
    };
    const double offset = std::clamp(parabola_vertex(beside(-1), beside(1)), -1.0, 1.0);
    centre.place.at(axis) = std::round(50 * (static_cast<double>(best.at(axis)) + offset)) / 100;
  }
  return centre;
}

}  // namespace ff::emc
