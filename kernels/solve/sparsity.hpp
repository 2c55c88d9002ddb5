// The steps of the proxes of the wavelet and total-variation (TV) penalties.
#pragma once

#include <cmath>

#include "kernels/core/complex.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff {

/// A row-major image of up to four axes, such as [frame, z, y, x], and the axes along which a
/// penalty couples neighbouring voxels.
struct Voxels {
  static constexpr int most_axes = 4;
  static constexpr int uncoupled = -1;

  Voxels(const Shape& shape, int floats_per_voxel, const std::vector<int>& coupled_axes);

  /// Whether voxels have neighbours along that axis.
  [[nodiscard]] FF_HD bool couples(int axis) const {
    return components[axis] != uncoupled && (sides[axis] > 1 || (axis == 0 && is_split));
  }

  /// The voxel one step, of 1 or -1, along an axis. It wraps round the faces.
  [[nodiscard]] FF_HD Index neighbour(Index voxel, int axis, int step) const {
    const Index at = voxel / strides[axis] % sides[axis] + step;
    const bool wraps = at < 0 || at == sides[axis];
    return voxel + step * strides[axis] * (wraps ? 1 - sides[axis] : 1);
  }

  Index sides[most_axes] = {1, 1, 1, 1};
  Index strides[most_axes] = {1, 1, 1, 1};  ///< in voxels
  /// Each axis's index among the coupled ones, which is its component in a gradient field.
  int components[most_axes] = {uncoupled, uncoupled, uncoupled, uncoupled};
  Index count;
  int parts;              ///< floats per voxel: 1 if the image is real, and 2 if it is complex
  bool periodic = true;   ///< differences wrap round the faces; wavelets always do
  bool is_split = false;  ///< the first axis goes on in other ranks' parts
};

/// Every spacing-th voxel along each axis, counted from an origin, modulo the sides. The wavelet
/// transform works in place, so each level's approximation coefficients lie on such a lattice.
struct Lattice {
  Index origin[Voxels::most_axes] = {};
  Index spacing[Voxels::most_axes] = {1, 1, 1, 1};

  [[nodiscard]] FF_HD Index points(const Voxels& voxels, int axis) const {
    return (voxels.sides[axis] + spacing[axis] - 1) / spacing[axis];
  }
};

/// One step of an orthogonal wavelet transform: (a, b) <- (cos a + sin b, sin a - cos b), where a
/// and b are the values at lattice points 2 i and 2 i + reach along an axis. Of an odd number of
/// points the last is left out. The step is its own inverse.
struct Reflection {
  int axis;
  int reach;
  float cos;
  float sin;
};

void reflect_pairs(const Voxels& voxels, const Lattice& lattice, const Reflection& reflection,
                   const View<float>& image);

/// v <- v max(0, 1 - threshold / |v|), for all voxels but those of the lattice.
void soft_threshold(const Voxels& voxels, const Lattice& spared, float threshold,
                    const View<float>& image);

/// The primal step of the TV prox: result = clamp(image - mask D^T field). D is the gradient, with
/// (D x)[n] = x[n] - x[n - e_axis], and the dual `field` is [coupled axis, voxel, part]. The mask
/// may be absent. Where the voxels are split, `after` is the next plane of the field's component
/// along the first axis, if there is one.
void subtract_divergence(const Voxels& voxels, const View<const float>& image,
                         const View<const float>& field, const View<const float>& after,
                         const View<const float>& mask, Bounds bounds, const View<float>& result);

/// The dual step: field += step D image, after which each voxel's vector is projected onto the ball
/// of that radius. Where the voxels are split, `before` is the image's plane before them, if there
/// is one.
void add_gradient(const Voxels& voxels, const View<const float>& image,
                  const View<const float>& before, float step, float radius,
                  const View<float>& field);

/// A prox of TV takes this many primal and dual steps in turn, and a last primal one.
constexpr int dual_steps = 8;

/// All those steps in one pass, for complex images [frame, voxel] that are coupled only from frame
/// to frame, with no wrapping round.
void smooth_in_time(float step, float radius, const View<Complex>& field,
                    const View<Complex>& image);

namespace loops {

/// A thread takes one voxel through the frames. The steps form a pipeline in its registers, in
/// which each lags one frame behind the step before it.
struct SmoothInTime {
  Index frames;
  Index voxels;
  float step;
  float radius;
  float gain;  ///< on values before they are squared
  Cx* field;
  Cx* image;

  FF_HD void operator()(Index voxel) const {
    Cx values[dual_steps + 1] = {};  // each step's frame of the image, and of its field
    Cx duals[dual_steps + 1] = {};
    Cx estimates[dual_steps] = {};  // in the frame before that
    for (Index newest = 0; newest <= frames + dual_steps; ++newest) {
      Cx value = newest < frames ? image[newest * voxels + voxel] : Cx{};
      Cx dual = newest < frames ? field[newest * voxels + voxel] : Cx{};
      for (int k = 0; k <= dual_steps; ++k) {
        const Index frame = newest - 1 - k;
        const Cx own_value = values[k];
        const Cx own_dual = duals[k];
        const Cx estimate = own_value - (own_dual - dual);
        values[k] = value;
        duals[k] = dual;
        if (k < dual_steps) {
          value = own_value;
          dual = frame > 0 && frame < frames
                     ? within_ball(own_dual + step * (estimate - estimates[k]))
                     : Cx{};
          estimates[k] = estimate;
        } else if (frame >= 0) {
          image[frame * voxels + voxel] = estimate;
          field[frame * voxels + voxel] = own_dual;
        }
      }
    }
  }

  [[nodiscard]] FF_HD Cx within_ball(Cx vector) const {
    const float length = std::sqrt(squared(gain * vector));
    return length > gain * radius ? gain * radius / length * vector : vector;
  }
};

struct ReflectPair {
  Voxels voxels;
  Lattice lattice;
  Reflection reflection;
  float* image;

  [[nodiscard]] FF_HD Index tasks(int axis) const {
    return lattice.points(voxels, axis) / (axis == reflection.axis ? 2 : 1);
  }

  FF_HD void operator()(Index i) const {
    Index first = 0;
    Index second = 0;
    for (int axis = Voxels::most_axes - 1; axis >= 0; --axis) {
      if (voxels.sides[axis] == 1) continue;
      const bool along = axis == reflection.axis;
      const Index count = tasks(axis);
      const Index point = i % count * (along ? 2 : 1);
      const Index partner = along ? (point + reflection.reach) % (2 * count) : point;
      const auto offset = [&](Index number) {
        return (lattice.origin[axis] + number * lattice.spacing[axis]) % voxels.sides[axis] *
               voxels.strides[axis] * voxels.parts;
      };
      first += offset(point);
      second += offset(partner);
      i /= count;
    }
    for (int part = 0; part < voxels.parts; ++part) {
      const float a = image[first + part];
      const float b = image[second + part];
      image[first + part] = reflection.cos * a + reflection.sin * b;
      image[second + part] = reflection.sin * a - reflection.cos * b;
    }
  }
};

struct SoftThreshold {
  Voxels voxels;
  Lattice spared;
  float threshold;
  float gain;  ///< on values before they are squared
  float* image;
  FF_HD void operator()(Index voxel) const {
    bool on_lattice = true;
    for (int axis = 0; axis < Voxels::most_axes && on_lattice; ++axis) {
      if (!voxels.couples(axis)) continue;
      const Index side = voxels.sides[axis];
      on_lattice = (voxel / voxels.strides[axis] + side - spared.origin[axis]) % side %
                       spared.spacing[axis] ==
                   0;
    }
    if (on_lattice) return;
    float* const value = image + voxel * voxels.parts;
    float square = 0;
    for (int part = 0; part < voxels.parts; ++part) {
      const float scaled = gain * value[part];
      square += scaled * scaled;
    }
    const float length = std::sqrt(square);
    const float kept = length > gain * threshold ? 1 - gain * threshold / length : 0;
    for (int part = 0; part < voxels.parts; ++part) value[part] *= kept;
  }
};

struct SubtractDivergence {
  Voxels voxels;
  const float* image;
  const float* field;
  const float* after;
  const float* mask;
  Bounds bounds;
  float* result;
  FF_HD void operator()(Index voxel) const {
    const int parts = voxels.parts;
    float sums[2] = {};
    for (int axis = 0; axis < Voxels::most_axes; ++axis) {
      if (!voxels.couples(axis)) continue;
      const float* const component = field + voxels.components[axis] * voxels.count * parts;
      const Index next = voxels.neighbour(voxel, axis, 1);
      const float* const beyond = axis == 0 && voxels.is_split && next <= voxel ? after : component;
      for (int part = 0; part < 2 && part < parts; ++part) {
        sums[part] +=
            component[voxel * parts + part] - (beyond == nullptr ? 0 : beyond[next * parts + part]);
      }
    }
    for (int part = 0; part < 2 && part < parts; ++part) {
      const float change = mask == nullptr ? sums[part] : mask[voxel] * sums[part];
      result[voxel * parts + part] = bounds.clamp(image[voxel * parts + part] - change);
    }
  }
};

struct AddGradient {
  Voxels voxels;
  const float* image;
  const float* before;
  float step;
  float radius;
  float gain;  ///< on values before they are squared
  float* field;
  FF_HD void operator()(Index voxel) const {
    const int parts = voxels.parts;
    float vector[Voxels::most_axes][2] = {};
    float square = 0;
    for (int axis = 0; axis < Voxels::most_axes; ++axis) {
      if (!voxels.couples(axis)) continue;
      const Index previous = voxels.neighbour(voxel, axis, -1);
      const bool is_beyond = axis == 0 && voxels.is_split && previous >= voxel;
      if (is_beyond ? before == nullptr : previous > voxel && !voxels.periodic) continue;
      const float* const earlier = is_beyond ? before + voxel * parts : image + previous * parts;
      for (int part = 0; part < 2 && part < parts; ++part) {
        vector[axis][part] =
            field[(voxels.components[axis] * voxels.count + voxel) * parts + part] +
            step * (image[voxel * parts + part] - earlier[part]);
        const float scaled = gain * vector[axis][part];
        square += scaled * scaled;
      }
    }
    const float length = std::sqrt(square);
    const float kept = length > gain * radius ? gain * radius / length : 1;
    for (int axis = 0; axis < Voxels::most_axes; ++axis) {
      if (!voxels.couples(axis)) continue;
      for (int part = 0; part < 2 && part < parts; ++part) {
        field[(voxels.components[axis] * voxels.count + voxel) * parts + part] =
            kept * vector[axis][part];
      }
    }
  }
};

}  // namespace loops
}  // namespace ff
