// The work along one ray, for both back ends: Joseph's method through a block of the volume.
#pragma once

#include "kernels/tomo/ray/ray_views.hpp"

namespace ff::tomo {

/// The arguments of one launch that casts a ray per pixel through one block, for views that share a
/// main axis.
struct CastPass {
  const RayView* views;
  const int* numbers;  ///< of those views
  int count;
  int main;
  int first_row;
  int rows;
  int columns;
  float offset[2];  ///< of the ray from its pixel's centre, in columns and rows
  float gain;
  const float* peak;  ///< as for staged_unit, on the device
  Block block;
  int planes;  ///< of the whole volume. A ray has a sample in each, before the field moves it.
  Field field;
  float reach[3];  ///< the field's largest shifts, in the order of the block's axes
};

/// A ray meets layer l at (a, b) = start + l step, in the block's own indices.
struct Ray {
  Fixed start[2];
  Fixed step[2];
  int begin;  ///< of the range of layers in which it can meet the block's values
  int end;
  float length;  ///< of the ray between two layers, times the pass's gain

  [[nodiscard]] FF_HD Spot spot_at(int layer) const {
    const Fixed a = start[0] + layer * step[0];
    const Fixed b = start[1] + layer * step[1];
    return {{static_cast<float>(whole_part(a)), static_cast<float>(whole_part(b))},
            {fraction(a), fraction(b)}};
  }
};

/// A ray that misses the block. It has no layers, and samples only zeros if its warp steps it
/// along.
FF_HD inline Ray missing_ray() {
  constexpr Fixed far_away = -(Fixed{1} << 52);
  return {{far_away, far_away}, {0, 0}, 0, 0, 0};
}

/// As Ray, but in float64 and not clipped to the block.
struct Crossing {
  double start[2];
  double step[2];
  float length;
};

FF_HD inline Crossing crossing_of(const CastPass& pass, const RayView& view, int column, int row) {
  const double i = column + static_cast<double>(pass.offset[0]);
  const double j = pass.first_row + row + static_cast<double>(pass.offset[1]);
  const double direction[3] = {view.direction_at(0, i, j), view.direction_at(1, i, j),
                               view.direction_at(2, i, j)};
  const double per_layer = 1 / direction[2];
  const double to_block = pass.block.first[2] - view.point_at(2, i, j);
  Crossing ray{{},
               {},
               pass.gain * staged_unit(pass.peak) * view.length_of(direction) *
                   static_cast<float>(per_layer)};
  for (int place = 0; place < 2; ++place) {
    ray.step[place] = direction[place] * per_layer;
    ray.start[place] =
        view.point_at(place, i, j) + to_block * ray.step[place] - pass.block.first[place];
  }
  return ray;
}

FF_HD inline Ray ray_through(const CastPass& pass, const RayView& view, int column, int row) {
  const auto [start, step, length] = crossing_of(pass, view, column, row);
  const auto first = static_cast<float>(pass.block.first[2]);
  const float beyond = std::ceil(pass.reach[2]);
  float begin = -limited(beyond, 0, first);
  float end = limited(static_cast<float>(pass.block.size[2]) + beyond, 0,
                      static_cast<float>(pass.planes) - first);
  for (int place = 0; place < 2; ++place) {
    // Clip to the layers in which the ray is within `radius` of the block's middle. The radius has
    // half a voxel to spare.
    const float half = 0.5F * static_cast<float>(pass.block.size[place] - 1);
    const float radius = half + 1.5F + pass.reach[place];
    const auto slope = static_cast<float>(step[place]);
    const float layers_per_voxel = 1 / (std::fabs(slope) > 1e-9F ? slope : 1e-9F);
    const float middle = (half - static_cast<float>(start[place])) * layers_per_voxel;
    begin = limited(std::ceil(middle - radius * std::fabs(layers_per_voxel)), begin, end);
    end = limited(std::floor(middle + radius * std::fabs(layers_per_voxel)) + 1, begin, end);
  }
  if (begin >= end) return missing_ray();
  return {{to_fixed(start[0]), to_fixed(start[1])},
          {to_fixed(step[0]), to_fixed(step[1])},
          static_cast<int>(begin),
          static_cast<int>(end),
          length};
}

/// A ray steps in float32 over this many layers, and then restarts from its fixed-point position,
/// so that rounding does not build up.
constexpr int ray_segment = 32;

#ifdef __CUDACC__
#define FF_SUMMING_LOOP _Pragma("unroll 8")
#define FF_UNROLLED_LOOP _Pragma("unroll 4")
#else
#define FF_UNROLLED_LOOP
#define FF_SUMMING_LOOP _Pragma("omp simd reduction(+ : sum)")
#endif

/// Adds the line integral to the pixel.
template <class Stack>
struct Integrate {
  Stack stack;
  float* projections;

  FF_KERNEL void operator()(const CastPass&, const RayView&, const Ray& ray, Index pixel) const {
    const float step[2] = {to_float(ray.step[0]), to_float(ray.step[1])};
    float sum = 0;
    for (int first = ray.begin; first < ray.end; first += ray_segment) {
      const Spot from = ray.spot_at(first);
      const int count = ray.end - first < ray_segment ? ray.end - first : ray_segment;
      FF_SUMMING_LOOP
      for (int k = 0; k < count; ++k) {
        const auto steps = static_cast<float>(k);
        sum += stack.at(first + k,
                        {{from.whole[0], from.whole[1]},
                         {from.offset[0] + steps * step[0], from.offset[1] + steps * step[1]}});
      }
    }
    if (sum != 0) projections[pixel] += ray.length * sum;
  }
};

/// A field's components in the order of axis_at, and back.
FF_HD inline Shift in_layers(int main, Shift shift) {
  if (main == 2) return shift;
  return main == 0 ? Shift{shift.y, shift.z, shift.x} : Shift{shift.x, shift.z, shift.y};
}

FF_HD inline Shift in_volume(int main, Shift place) {
  if (main == 2) return place;
  return main == 0 ? Shift{place.z, place.x, place.y} : Shift{place.x, place.z, place.y};
}

/// Sample k lies at moved.at(k) from the spot's whole numbers, and from the layer `plane` + k.
template <class Visit>
FF_KERNEL inline void walk_piece(const Spot& from, const CubicShift& moved, int plane, int count,
                                 const Visit& visit) {
  FF_UNROLLED_LOOP
  for (int k = 0; k < count; ++k) {
    const Shift place = moved.at(static_cast<float>(k));
    const Spot spot{{from.whole[0], from.whole[1]}, {place.x, place.y}};
    const float layers = std::floor(place.z);
    const int layer = plane + k + static_cast<int>(layers);
    visit(layer, spot, 1 - (place.z - layers));
    visit(layer + 1, spot, place.z - layers);
  }
}

/// Displaces each of the ray's samples by minus the field, and calls visit(layer, spot, weight) for
/// the two layers around it. One outside the block becomes another, with no weight.
///
/// It goes through the field cell by cell. The rays of a warp enter each layer of cells together,
/// and so stay side by side.
template <class Visit>
FF_KERNEL inline void walk_deformed(const CastPass& pass, const RayView& view, const Ray& ray,
                                    Visit visit) {
  const Block& block = pass.block;
  const int main = view.main;
  const Shift step{to_float(ray.step[0]), to_float(ray.step[1]), 1};
  const int beyond = static_cast<int>(limited(pass.reach[2], 0, 0x1p20F)) + 1;
  for (int plane = ray.begin; plane < ray.end;) {
    const int most = ray.end - plane < 2 * ray_segment ? ray.end - plane : 2 * ray_segment;
    const int end = plane + pass.field.points_in_cell(
                                main, static_cast<float>(plane + block.first[2]), 1, most);
    while (plane < end) {
      const Spot from = ray.spot_at(plane);
      const Shift start{from.whole[0] + static_cast<float>(block.first[0]) + from.offset[0],
                        from.whole[1] + static_cast<float>(block.first[1]) + from.offset[1],
                        static_cast<float>(plane + block.first[2])};
      const int count = pass.field.points_in_cell(
          axis_at(main, 0), start.x, step.x,
          pass.field.points_in_cell(axis_at(main, 1), start.y, step.y, end - plane));
      const CubicShift shifts =
          FieldReader(pass.field, view.moment)
              .along(in_volume(main, start),
                     in_volume(main, plus(start, static_cast<float>(count - 1), step)), count);
      CubicShift moved{{{from.offset[0], from.offset[1], 0}, {step.x, step.y, 0}}};
      for (int power = 0; power < 4; ++power)
        moved.terms[power] = plus(moved.terms[power], -1, in_layers(main, shifts.terms[power]));
      if (plane > beyond && plane + count + beyond < block.size[2]) {
        walk_piece(from, moved, plane, count, visit);
      } else {
        // A branch would make each of a GPU's fetches wait for the one before.
        walk_piece(from, moved, plane, count, [&](int layer, const Spot& spot, float weight) {
          const bool is_held = static_cast<unsigned>(layer) < static_cast<unsigned>(block.size[2]);
          visit(is_held ? layer : 0, spot, is_held ? weight : 0);
        });
      }
      plane += count;
    }
  }
}

template <class Stack>
struct IntegrateDeformed {
  Stack stack;
  float* projections;

  FF_KERNEL void operator()(const CastPass& pass, const RayView& view, const Ray& ray,
                            Index pixel) const {
    float sum = 0;
    walk_deformed(pass, view, ray, [&](int layer, Spot spot, float weight) {
      sum += weight * stack.at(layer, spot);
    });
    if (sum != 0) projections[pixel] += ray.length * sum;
  }
};

FF_KERNEL inline void add_atomically(float& sum, float value) {
#ifdef __CUDACC__
  atomicAdd(&sum, value);
#else
#pragma omp atomic
  sum += value;
#endif
}

/// The transpose of IntegrateDeformed.
struct ScatterDeformed {
  PaddedStack sums;
  const float* projections;

  FF_KERNEL void operator()(const CastPass& pass, const RayView& view, const Ray& ray,
                            Index pixel) const {
    const float value = ray.length == 0 ? 0 : ray.length * projections[pixel];
    walk_deformed(pass, view, ray, [&](int layer, Spot spot, float weight) {
      const float steps[2] = {std::floor(spot.offset[0]), std::floor(spot.offset[1])};
      const auto a = static_cast<int>(spot.whole[0] + steps[0]);
      const auto b = static_cast<int>(spot.whole[1] + steps[1]);
      if (weight * value == 0 || a < -1 || a >= sums.size[0] || b < -1 || b >= sums.size[1]) return;
      const float past = spot.offset[0] - steps[0];
      const float lower = weight * value * (spot.offset[1] - steps[1]);
      const float upper = weight * value - lower;
      float* const first = sums.data + sums.index_of(a, b, layer);
      add_atomically(first[0], upper * (1 - past));
      add_atomically(first[1], upper * past);
      add_atomically(first[sums.line], lower * (1 - past));
      add_atomically(first[sums.line + 1], lower * past);
    });
  }
};

}  // namespace ff::tomo
