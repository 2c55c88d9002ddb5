// Displacement fields: coarse, cell-centred grids that span the volume. Lengths are in voxels.
#pragma once

#include <cmath>

#include "kernels/core/array.hpp"
#include "kernels/tomo/fixed_point.hpp"

namespace ff::tomo {

struct alignas(16) Shift {
  float x;
  float y;
  float z;
};

/// a + share b.
FF_HD inline Shift plus(Shift a, float share, Shift b) {
  return {a.x + share * b.x, a.y + share * b.y, a.z + share * b.z};
}

/// A time between two key fields. Like key frames, they give the field at certain times, and it is
/// linear in between.
struct Moment {
  int key = 0;
  float blend = 0;  ///< the weight of key + 1
};

/// Key fields [key, z, y, x]. The arrays of three hold x, y and z.
struct Field {
  const Shift* nodes = nullptr;  ///< null for a rigid sample
  int keys = 0;
  int counts[3] = {};
  float nodes_per_voxel[3] = {};

  Field() = default;
  Field(const View<const Shift>& values, const Shape& volume);

  /// How many of the points voxel + k step along an axis, from k = 0 on, lie between the same two
  /// nodes: from 1 to `most`.
  [[nodiscard]] FF_HD int points_in_cell(int axis, float voxel, float step, int most) const {
    const auto last = static_cast<float>(counts[axis] - 1);
    const float place = (voxel + 0.5F) * nodes_per_voxel[axis] - 0.5F;
    const float rising = step < 0 ? last - place : place;
    const float next_node = positive_part(std::floor(rising) + 1);
    if (step == 0 || next_node > last) return most;
    const float steps = (next_node - rising) / (std::fabs(step) * nodes_per_voxel[axis]);
    return static_cast<int>(limited(std::ceil(steps), 1, static_cast<float>(most)));
  }
};

/// The coefficients of 1, k, k^2 and k^3.
struct CubicShift {
  Shift terms[4];

  [[nodiscard]] FF_HD Shift at(float k) const {
    return plus(terms[0], k, plus(terms[1], k, plus(terms[2], k, terms[3])));
  }
};

/// Interpolates a field trilinearly, and holds the edge values beyond the outer nodes. It caches
/// the last cell, so successive points in one cell need no loads.
class FieldReader {
 public:
  FF_HD FieldReader(const Field& field, Moment moment) : field_(field), moment_(moment) {}

  /// At a fractional voxel index.
  FF_HD Shift at(float x, float y, float z) {
    const float place[3] = {on_grid(0, x), on_grid(1, y), on_grid(2, z)};
    const float cell[3] = {std::floor(place[0]), std::floor(place[1]), std::floor(place[2])};
    if (cell[0] != cell_[0] || cell[1] != cell_[1] || cell[2] != cell_[2]) load(cell);
    const auto along_x = [&](int term) {
      return plus(terms_[term], place[0] - cell[0], terms_[term + 1]);
    };
    const float past_y = place[1] - cell[1];
    return plus(plus(along_x(0), past_y, along_x(2)), place[2] - cell[2],
                plus(along_x(4), past_y, along_x(6)));
  }

  /// The field at `count` evenly spaced points k = 0, 1, ... of a line within one cell.
  FF_HD CubicShift along(Shift first, Shift last, int count) {
    float from[3] = {on_grid(0, first.x), on_grid(1, first.y), on_grid(2, first.z)};
    float step[3] = {on_grid(0, last.x), on_grid(1, last.y), on_grid(2, last.z)};
    float cell[3];
    const float per_point = count > 1 ? 1 / static_cast<float>(count - 1) : 0;
    for (int axis = 0; axis < 3; ++axis) {
      cell[axis] = std::floor((from[axis] + step[axis]) / 2);
      step[axis] = (step[axis] - from[axis]) * per_point;
      from[axis] -= cell[axis];
    }
    load(cell);
    // a + (from + k step) b, where both have the degree `axis`.
    const auto blend = [&](int axis, const CubicShift& a, const CubicShift& b) {
      CubicShift sum{};
      for (int power = 0; power <= axis; ++power) sum.terms[power] = a.terms[power];
      for (int power = 0; power <= axis; ++power) {
        sum.terms[power] = plus(sum.terms[power], from[axis], b.terms[power]);
        sum.terms[power + 1] = plus(sum.terms[power + 1], step[axis], b.terms[power]);
      }
      return sum;
    };
    const auto along_x = [&](int term) { return blend(0, {{terms_[term]}}, {{terms_[term + 1]}}); };
    return blend(2, blend(1, along_x(0), along_x(2)), blend(1, along_x(4), along_x(6)));
  }

 private:
  [[nodiscard]] FF_HD float on_grid(int axis, float voxel) const {
    return limited((voxel + 0.5F) * field_.nodes_per_voxel[axis] - 0.5F, 0,
                   static_cast<float>(field_.counts[axis] - 1));
  }

  FF_HD void load(const float (&cell)[3]) {
    Index first = 0;
    Index steps[3];
    Index stride = 1;
    for (int axis = 0; axis < 3; ++axis) {
      cell_[axis] = cell[axis];
      const auto node = static_cast<int>(cell[axis]);
      first += node * stride;
      steps[axis] = node + 1 < field_.counts[axis] ? stride : 0;
      stride *= field_.counts[axis];
    }
    const Shift* const key = field_.nodes + moment_.key * stride + first;
    const Index to_next_key = moment_.key + 1 < field_.keys ? stride : 0;
    for (int corner = 0; corner < 8; ++corner) {
      const Shift* const node =
          key + (corner & 1) * steps[0] + (corner >> 1 & 1) * steps[1] + (corner >> 2) * steps[2];
      terms_[corner] = plus(*node, moment_.blend, plus(node[to_next_key], -1, *node));
    }
    // From the corners' values to the coefficients of 1, x, y, x y, z, x z, y z and x y z.
    for (int axis = 0; axis < 3; ++axis) {
      for (int term = 0; term < 8; ++term) {
        if ((term >> axis & 1) != 0)
          terms_[term] = plus(terms_[term], -1, terms_[term ^ 1 << axis]);
      }
    }
  }

  const Field& field_;
  Moment moment_;
  float cell_[3] = {-1, -1, -1};
  Shift terms_[8] = {};
};

/// Solves G(X) = F(X + G(X)) for the inverse G of the field F, at the nodes of `inverse`
/// [key, z, y, x]. Returns at how many of them the iteration did not converge.
Index invert_field(const Field& field, const Shape& volume, const View<Shift>& inverse);

namespace loops {

/// A fixed-point iteration, damped by 1/2. It converges where F's gradient is between -3 and 1;
/// undamped, it would only between -1 and 1.
struct InvertNode {
  Field field;
  Field grid;
  Shift* inverse;
  FF_HD double operator()(Index i) const {
    float voxel[3];
    Index rest = i;
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] =
          (static_cast<float>(rest % grid.counts[axis]) + 0.5F) / grid.nodes_per_voxel[axis] - 0.5F;
      rest /= grid.counts[axis];
    }
    FieldReader reader(field, {static_cast<int>(rest), 0});
    Shift shift = reader.at(voxel[0], voxel[1], voxel[2]);
    float error = 1;
    constexpr int most_steps = 1000;
    for (int step = 0; step < most_steps && error > 1e-5F; ++step) {
      const Shift change =
          plus(reader.at(voxel[0] + shift.x, voxel[1] + shift.y, voxel[2] + shift.z), -1, shift);
      shift = plus(shift, 0.5F, change);
      error = std::fabs(change.x) + std::fabs(change.y) + std::fabs(change.z);
    }
    inverse[i] = shift;
    return error < 0.02F ? 0 : 1;  // a position in float32 is good to 0.004 voxels
  }
};

}  // namespace loops
}  // namespace ff::tomo
