// Turning a complex field into the levels of a modulator's pixels.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::holo {

/// The real quantity that a pixel shows, with U = gain times the field. Phases are in turns.
enum class Quantity : std::uint8_t {
  phase,         ///< sign arg U, from -1/2 to 1/2
  double_phase,  ///< sign (arg U + (-1)^(row + column) acos |U|)
  amplitude,
  real,
  imaginary,
  interference,  ///< |U + reference|^2
  off_axis,      ///< Re(U exp(2 pi i row / 4))
  three_phases,  ///< sub-pixels b_k - min b, with b_k = (2/3) Re(U exp(-2 pi i k / 3))
};

/// How a pixel's real value is taken from the field.
struct Reading {
  Quantity quantity = Quantity::amplitude;
  float gain = 1;
  float sign = 1;
  float reference = 1;

  [[nodiscard]] FF_HD int sub_pixels() const { return quantity == Quantity::three_phases ? 3 : 1; }

  /// `column` counts sub-pixels.
  [[nodiscard]] FF_HD float at(const Cx* pixels, Index row, Index column) const {
    constexpr auto per_radian = static_cast<float>(0.5 / M_PI);
    const Cx u = gain * pixels[quantity == Quantity::three_phases ? column / 3 : column];
    switch (quantity) {
      case Quantity::phase:
        return sign * per_radian * angle(u);
      case Quantity::double_phase: {
        const float opening = acosf(fminf(sqrtf(squared(u)), 1));
        return sign * per_radian * (angle(u) + ((row + column) % 2 == 0 ? opening : -opening));
      }
      case Quantity::amplitude:
        return sqrtf(squared(u));
      case Quantity::real:
        return u.re;
      case Quantity::imaginary:
        return u.im;
      case Quantity::interference:
        return squared(u + Cx{reference, 0});
      case Quantity::off_axis:
        return (row % 4 < 2 ? 1.0F : -1.0F) * (row % 2 == 0 ? u.re : -u.im);
      case Quantity::three_phases: {
        const float first = 2 * u.re / 3;
        const float second = u.im / sqrtf(3) - u.re / 3;
        const float third = -u.im / sqrtf(3) - u.re / 3;
        const float own = column % 3 == 0 ? first : (column % 3 == 1 ? second : third);
        return own - fminf(first, fminf(second, third));
      }
    }
    return 0;
  }

 private:
  /// arg u, and 0 for u = 0, where atan2 would depend on the signs of the zeros.
  FF_HD static float angle(Cx u) { return u.re == 0 && u.im == 0 ? 0 : atan2f(u.im, u.re); }
};

/// Spreads a range evenly over `count` levels. An empty range gives level 0.
struct Quantiser {
  Bounds range;
  int count = 256;
  bool wraps = false;                    ///< the range's end is level 0 again, as for a phase
  const std::uint16_t* table = nullptr;  ///< what to store for each level, if not the level

  [[nodiscard]] FF_HD int operator()(float value) const {
    const float span = range.upper - range.lower;
    const float share = span > 0 ? (value - range.lower) / span : 0;
    const float nearest = floorf(share * static_cast<float>(wraps ? count : count - 1) + 0.5F);
    const int level =
        wraps ? (static_cast<int>(nearest) % count + count) % count
              : static_cast<int>(fminf(fmaxf(nearest, 0), static_cast<float>(count - 1)));
    return table == nullptr ? level : table[level];
  }
};

/// The least range that holds them all.
Bounds joined(const std::vector<Bounds>& ranges);

/// The least and the largest value that a field [row, column] gives.
Bounds range_of(const Reading& reading, const View<const Complex>& field);

/// Level is std::uint8_t or std::uint16_t.
template <class Level>
void quantise(const Reading& reading, const Quantiser& quantiser, const View<const Complex>& field,
              const View<Level>& levels);

namespace loops {

struct RowRanges {
  Reading reading;
  const Cx* field;
  Index columns;
  Bounds* ranges;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    float least = INFINITY;
    float most = -INFINITY;
    for (Index i = team.member(); i < columns * reading.sub_pixels(); i += Team::size) {
      const float value = reading.at(field + row * columns, row, i);
      least = fminf(least, value);
      most = fmaxf(most, value);
    }
    const Bounds range{-team.max(-least), team.max(most)};
    if (team.member() == 0) ranges[row] = range;
  }
};

template <class Level>
struct RowLevels {
  Reading reading;
  Quantiser quantiser;
  const Cx* field;
  Index columns;
  Level* levels;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    const Index length = columns * reading.sub_pixels();
    for (Index i = team.member(); i < length; i += Team::size) {
      levels[row * length + i] =
          static_cast<Level>(quantiser(reading.at(field + row * columns, row, i)));
    }
  }
};

}  // namespace loops
}  // namespace ff::holo
