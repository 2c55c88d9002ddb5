// Turning a complex field into the levels of a modulator's pixels, and those into its light.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/holo/phase_levels.hpp"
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
  off_axis,      ///< Re(U exp(2 pi i carrier row))
  binary,        ///< the sign of that
  three_phases,  ///< sub-pixels b_k - min b, with b_k = (2/3) Re(U exp(-2 pi i k / 3))
};

/// How a pixel's real value is taken from the field.
struct Reading {
  Quantity quantity = Quantity::amplitude;
  float gain = 1;
  float sign = 1;
  float reference = 1;
  double carrier = 0;  ///< in cycles per row

  [[nodiscard]] FF_HD Cx carrier_at(Index row) const {
    return turn(carrier * static_cast<double>(row));
  }

  [[nodiscard]] FF_HD int sub_pixels() const { return quantity == Quantity::three_phases ? 3 : 1; }

  /// `column` counts sub-pixels, and `wave` is the row's carrier.
  [[nodiscard]] FF_HD float at(const Cx* pixels, Cx wave, Index row, Index column) const {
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
        return (u * wave).re;
      case Quantity::binary:
        return (u * wave).re < 0 ? -1 : 1;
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
  const float* turns = nullptr;  ///< each level's phase, as in PhaseLevels, if they are uneven

  [[nodiscard]] FF_HD int operator()(float value) const {
    if (turns != nullptr) return table[PhaseLevels{count, turns}.nearest(value).level];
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

/// Level is std::uint8_t, std::uint16_t or float.
template <class Level>
void quantise(const Reading& reading, const Quantiser& quantiser, const View<const Complex>& field,
              const View<Level>& levels);

/// Rounds the real part of a field on its carrier to -1 or 1, and passes each complex error on with
/// the weights of Floyd and Steinberg. Those into the next row turn with the carrier, so that the
/// noise avoids the side band. Each pixel waits for those before it, so this runs on the host. The
/// result holds the signs as real parts.
void diffuse_errors(const Reading& reading, const View<Complex>& field);

/// The field that a modulator's levels give. `shown` has each level's phase in turns, or its
/// transmission. Off the axis, the field loses its mean and the carrier.
void light_levels(const Reading& reading, const View<const float>& shown,
                  const View<const float>& levels, const View<Complex>& field);

namespace loops {

struct LightLevels {
  Quantity quantity;
  const float* shown;
  int count;
  const float* levels;
  Cx* field;

  /// Returns the real part.
  FF_HD double operator()(Index i) const {
    if (quantity == Quantity::three_phases) {
      const float second = at(3 * i + 1);
      const float third = at(3 * i + 2);
      field[i] = {at(3 * i) - (second + third) / 2, (second - third) * sqrtf(3) / 2};
    } else if (quantity == Quantity::phase || quantity == Quantity::double_phase) {
      field[i] = quick_turn(at(i));
    } else {
      field[i] = {at(i), 0};
    }
    return field[i].re;
  }

 private:
  [[nodiscard]] FF_HD float at(Index i) const {
    const float level = levels[i];
    return level >= 0 && level < static_cast<float>(count) ? shown[static_cast<int>(level)] : NAN;
  }
};

struct DropCarrier {
  Reading reading;
  float mean;
  Cx* field;
  Index columns;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    const Cx wave = conj(reading.carrier_at(row));
    for (Index i = row * columns + team.member(); i < (row + 1) * columns; i += Team::size)
      field[i] = (field[i].re - mean) * wave;
  }
};

struct RowRanges {
  Reading reading;
  const Cx* field;
  Index columns;
  Bounds* ranges;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    const Cx wave = reading.carrier_at(row);
    float least = INFINITY;
    float most = -INFINITY;
    for (Index i = team.member(); i < columns * reading.sub_pixels(); i += Team::size) {
      const float value = reading.at(field + row * columns, wave, row, i);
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
    const Cx wave = reading.carrier_at(row);
    const Index length = columns * reading.sub_pixels();
    for (Index i = team.member(); i < length; i += Team::size) {
      levels[row * length + i] =
          static_cast<Level>(quantiser(reading.at(field + row * columns, wave, row, i)));
    }
  }
};

}  // namespace loops
}  // namespace ff::holo
