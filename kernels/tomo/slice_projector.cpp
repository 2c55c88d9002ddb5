// The CPU slice projector. Planes are packed plane-fastest, so one weight serves a vector of them.
#include <array>

#include "kernels/tomo/slice_tables.hpp"

#ifdef __x86_64__
#define FF_FOR_EACH_VECTOR_WIDTH [[gnu::target_clones("default", "avx2", "avx512f")]]
#else
#define FF_FOR_EACH_VECTOR_WIDTH
#endif

namespace ff::tomo {
namespace {

constexpr int most_planes = 16;
constexpr int tile_side = 16;  // a tile's sums take 16 KB, half of a small L1 cache
constexpr int rays_per_task = 128;

/// [line, position, plane] with `margin` zeros around each plane, so that taps need no own checks.
struct Packed {
  float* origin;
  Index line_stride;
  int lines;
  int length;
  int depth;
};

/// Where a task writes: `count` planes that lie `stride` apart.
struct Planes {
  float* first;
  Index stride;
  int count;
};

Index padded_positions(Index lines, Index length, Index margin) {
  return (lines + 2 * margin) * (length + 2 * margin);
}

Packed pack(const PlaneStack& stack, PlaneBlend blend, Range planes, int margin,
            const View<float>& buffer) {
  const int depth = float_depth(planes.size());
  const Index line_stride = (stack.length + 2 * Index{margin}) * depth;
  const View<float> used = buffer.reshaped({stack.lines + 2 * margin, line_stride});
  const Packed packed{used.data() + margin * (line_stride + depth), line_stride, stack.lines,
                      stack.length, depth};
  std::array<PlaneTaps, most_planes> taps{};
  for (int plane = 0; plane < std::min<Index>(depth, planes.size()); ++plane) {
    taps[plane] = plane_taps(blend, planes.begin + plane, stack.planes);
  }
#pragma omp parallel for
  for (int line = -margin; line < stack.lines + margin; ++line) {
    std::fill_n(used.data() + (line + margin) * line_stride, line_stride, 0.0F);
    if (line < 0 || line >= stack.lines) continue;
    for (int plane = 0; plane < depth; ++plane) {
      float* const target = packed.origin + line * line_stride + plane;
      for (int position = 0; position < stack.length; ++position) {
        target[Index{position} * depth] = stack.blended(taps[plane], line, position);
      }
    }
  }
  return packed;
}

template <int Depth>
[[gnu::always_inline]] inline void add_pair(float first_weight, const float* first,
                                            float second_weight, const float* second, float* sums) {
#pragma omp simd
  for (int plane = 0; plane < Depth; ++plane) {
    sums[plane] += first_weight * first[plane] + second_weight * second[plane];
  }
}

template <int Depth>
[[gnu::always_inline]] inline void back_tile(const Packed& rows, const BackTables& tables, Range ys,
                                             Range xs, Index nx, Planes slices) {
  alignas(64) std::array<float, std::size_t{tile_side} * tile_side * Depth> sums{};
  const int reach = tables.reach;
  for (int number = 0; number < rows.lines; ++number) {
    const BackView view = tables.views[number];
    const float* const line = rows.origin + number * rows.line_stride;
    for (Index y = ys.begin; y < ys.end; ++y) {
      Fixed position = view.offset + view.per_y * y + view.per_x * xs.begin;
      float* sum = &sums[(y - ys.begin) * tile_side * Depth];
      for (Index x = xs.begin; x < xs.end; ++x, position += view.per_x, sum += Depth) {
        const Index column = whole_part(position);
        if (column < -reach || column >= rows.length + reach - 1) continue;
        const float past = fraction(position);
        for (int out = 0; out < reach; ++out) {
          const auto distance = static_cast<float>(out);
          add_pair<Depth>(tent(distance + past, view.inverse_width), line + (column - out) * Depth,
                          tent(distance + 1 - past, view.inverse_width),
                          line + (column + 1 + out) * Depth, sum);
        }
      }
    }
  }
  for (int plane = 0; plane < slices.count; ++plane) {
    for (Index y = ys.begin; y < ys.end; ++y) {
      for (Index x = xs.begin; x < xs.end; ++x) {
        slices.first[plane * slices.stride + y * nx + x] =
            tables.gain * sums[((y - ys.begin) * tile_side + x - xs.begin) * Depth + plane];
      }
    }
  }
}

template <int Depth>
[[gnu::always_inline]] inline void forward_rays(const Packed& slices, const ForwardView& view,
                                                Range rays, Index columns, Planes rows) {
  alignas(64) std::array<float, std::size_t{rays_per_task} * Depth> sums{};
  const bool along_y = view.lines_run_along_y;
  const int lines = along_y ? slices.length : slices.lines;
  const int length = along_y ? slices.lines : slices.length;
  const Index across = along_y ? Depth : slices.line_stride;
  const Index along = along_y ? slices.line_stride : Depth;
  for (int line = 0; line < lines; ++line) {
    Fixed position = view.offset + view.per_line * line + view.per_ray * rays.begin;
    float* sum = sums.data();
    for (Index ray = rays.begin; ray < rays.end; ++ray, position += view.per_ray, sum += Depth) {
      const int voxel = whole_part(position);
      if (voxel < -1) continue;
      if (voxel >= length) break;
      const float* const before = slices.origin + line * across + voxel * along;
      const float past = fraction(position);
      add_pair<Depth>(1 - past, before, past, before + along, sum);
    }
  }
  for (int plane = 0; plane < rows.count; ++plane) {
    for (Index ray = rays.begin; ray < rays.end; ++ray) {
      rows.first[plane * rows.stride + (view.rays_reversed ? columns - 1 - ray : ray)] =
          view.ray_step * sums[(ray - rays.begin) * Depth + plane];
    }
  }
}

// Clang cannot clone templates, so each depth is inlined into one plain function.
FF_FOR_EACH_VECTOR_WIDTH void back_task(const Packed& rows, const BackTables& tables, Range ys,
                                        Range xs, Index nx, Planes slices) {
  if (rows.depth == 1) back_tile<1>(rows, tables, ys, xs, nx, slices);
  if (rows.depth == 2) back_tile<2>(rows, tables, ys, xs, nx, slices);
  if (rows.depth == 4) back_tile<4>(rows, tables, ys, xs, nx, slices);
  if (rows.depth == 16) back_tile<16>(rows, tables, ys, xs, nx, slices);
}

FF_FOR_EACH_VECTOR_WIDTH void forward_task(const Packed& slices, const ForwardView& view,
                                           Range rays, Index columns, Planes rows) {
  if (slices.depth == 1) forward_rays<1>(slices, view, rays, columns, rows);
  if (slices.depth == 2) forward_rays<2>(slices, view, rays, columns, rows);
  if (slices.depth == 4) forward_rays<4>(slices, view, rays, columns, rows);
  if (slices.depth == 16) forward_rays<16>(slices, view, rays, columns, rows);
}

class CpuSliceProjector final : public SliceProjector {
 public:
  CpuSliceProjector(const SliceGeometry& geometry, Index planes)
      : forward_(forward_table(geometry)),
        back_(back_tables(geometry)),
        buffer_({float_depth(planes) * std::max(padded_positions(geometry.ny, geometry.nx, 1),
                                                padded_positions(std::ssize(geometry.views),
                                                                 geometry.columns, back_margin()))},
                Device::cpu) {}

  void forward(const View<const float>& volume, PlaneBlend slices_to_row, Range rows,
               const View<float>& projections) override {
    const Index columns = projections.extent(2);
    const std::vector<Range> ray_groups = pieces_of({0, columns}, rays_per_task);
    while (!rows.empty()) {
      const Packed slices = pack(slices_of(volume), slices_to_row, rows, 1, buffer_);
      const auto count = static_cast<int>(std::min<Index>(slices.depth, rows.size()));
#pragma omp parallel for collapse(2) schedule(dynamic)
      for (std::size_t group = 0; group < ray_groups.size(); ++group) {
        for (Index view = 0; view < std::ssize(forward_); ++view) {
          float* const first =
              projections.data() + (view * projections.extent(1) + rows.begin) * columns;
          forward_task(slices, forward_[view], ray_groups[group], columns, {first, columns, count});
        }
      }
      rows.begin += count;
    }
  }

  void back(const View<const float>& projections, PlaneBlend rows_to_slice, Range slices,
            const View<float>& volume) override {
    const Index nx = volume.extent(2);
    const std::vector<Range> bands = pieces_of({0, volume.extent(1)}, tile_side);
    const std::vector<Range> strips = pieces_of({0, nx}, tile_side);
    while (!slices.empty()) {
      const Packed rows = pack(rows_of(projections, back_.weights.data()), rows_to_slice, slices,
                               back_margin(), buffer_);
      const Planes target{volume.part(slices).data(), volume.extent(1) * nx,
                          static_cast<int>(std::min<Index>(rows.depth, slices.size()))};
#pragma omp parallel for collapse(2) schedule(dynamic)
      for (std::size_t band = 0; band < bands.size(); ++band) {
        for (std::size_t strip = 0; strip < strips.size(); ++strip) {
          back_task(rows, back_, bands[band], strips[strip], nx, target);
        }
      }
      slices.begin += target.count;
    }
  }

 private:
  [[nodiscard]] int back_margin() const { return 2 * back_.reach - 1; }

  std::vector<ForwardView> forward_;
  BackTables back_;
  Array<float> buffer_;
};

}  // namespace

Index planes_per_pass(Cpu) {
  return most_planes;
}

Index packed_bytes(Cpu, Index positions, Index planes) {
  return positions * float_depth(planes) * Index{sizeof(float)};
}

std::unique_ptr<SliceProjector> make_slice_projector(Cpu, const SliceGeometry& geometry,
                                                     Index planes, Precision) {
  return std::make_unique<CpuSliceProjector>(geometry, planes);
}

}  // namespace ff::tomo
