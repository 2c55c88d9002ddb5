// The CPU slice projector. Planes are packed plane-fastest, so one weight serves a vector of them.
#include <array>

#include "kernels/core/vector_widths.hpp"
#include "kernels/tomo/slice/slice_tables.hpp"

namespace ff::tomo {
namespace {

constexpr int most_planes = 16;
constexpr int run_length = 16;  // also a tile's side: its sums take half of a 32 KB cache
constexpr int rays_per_task = 4 * run_length;
constexpr int forward_margin = 2;

/// [line, position, plane] with `margin` zeros around each plane, so taps need no bounds checks.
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

/// Odd, so that a column of positions does not fall into a few sets of the cache.
Index padded_length(Index length, Index margin) {
  return (length + 2 * margin) / 2 * 2 + 1;
}

Index padded_positions(Index lines, Index length, Index margin) {
  return (lines + 2 * margin) * padded_length(length, margin);
}

Packed pack(const PlaneStack& stack, PlaneBlend blend, Range planes, int margin,
            const View<float>& buffer) {
  const int depth = float_depth(planes.size());
  const Index line_stride = padded_length(stack.length, margin) * depth;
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
      if (taps[plane].count == 0) continue;  // the stack may be empty, and have no address
      float* const target = packed.origin + line * line_stride + plane;
      for (int position = 0; position < stack.length; ++position) {
        target[Index{position} * depth] = stack.blended(taps[plane], line, position);
      }
    }
  }
  return packed;
}

/// Evenly spaced samples of one packed line. Each takes the two taps that lie `out` positions
/// beyond its nearest two, weighted by a tent.
struct Run {
  const float* line;
  Index stride;
  Fixed first;
  Fixed step;
  int lowest;  ///< samples at or beyond `lowest` or `highest` read only zeros
  int highest;
  int out;
  float inverse_width;
};

/// The weights are worked out in vectors of samples, and applied in vectors of planes.
template <int Depth>
[[gnu::always_inline]] inline void add_run(const Run& run, float* __restrict sums) {
  const Fixed last = run.first + run.step * (run_length - 1);
  if (whole_part(std::max(run.first, last)) <= run.lowest ||
      whole_part(std::min(run.first, last)) >= run.highest)
    return;
  std::array<int, run_length> nearest;
  std::array<float, run_length> before;
  std::array<float, run_length> after;
  Fixed position = run.first;
#pragma omp simd linear(position : run.step)
  for (int i = 0; i < run_length; ++i) {
    const int whole = whole_part(position);
    const int raised = whole < run.lowest ? run.lowest : whole;
    const float past = fraction(position);
    nearest[i] = raised > run.highest ? run.highest : raised;
    before[i] = tent(past + static_cast<float>(run.out), run.inverse_width);
    after[i] = tent(past - static_cast<float>(run.out + 1), run.inverse_width);
    position += run.step;
  }
  const float* const first_taps = run.line - run.out * run.stride;
  const float* const second_taps = run.line + (run.out + 1) * run.stride;
#pragma GCC unroll 16
  for (int i = 0; i < run_length; ++i) {
    const Index offset = nearest[i] * run.stride;
#pragma omp simd
    for (int plane = 0; plane < Depth; ++plane) {
      sums[i * Depth + plane] +=
          before[i] * first_taps[offset + plane] + after[i] * second_taps[offset + plane];
    }
  }
}

template <int Depth>
[[gnu::always_inline]] inline void back_tile(const Packed& rows, const BackTables& tables, Range ys,
                                             Range xs, Index nx, Planes slices) {
  alignas(64) std::array<float, std::size_t{run_length} * run_length * Depth> sums{};
  for (int number = 0; number < rows.lines; ++number) {
    const BackView view = tables.views[number];
    for (int out = 0; out < tables.reach; ++out) {
      for (Index y = ys.begin; y < ys.end; ++y) {
        add_run<Depth>({rows.origin + number * rows.line_stride, Depth,
                        view.offset + view.per_y * y + view.per_x * xs.begin, view.per_x,
                        -tables.reach - 1, rows.length + tables.reach - 1, out, view.inverse_width},
                       &sums[(y - ys.begin) * run_length * Depth]);
      }
    }
  }
  for (int plane = 0; plane < slices.count; ++plane) {
    for (Index y = ys.begin; y < ys.end; ++y) {
      for (Index x = xs.begin; x < xs.end; ++x) {
        slices.first[plane * slices.stride + y * nx + x] =
            tables.gain * sums[((y - ys.begin) * run_length + x - xs.begin) * Depth + plane];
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
    for (Index ray = rays.begin; ray < rays.end; ray += run_length) {
      add_run<Depth>(
          {slices.origin + line * across, along,
           view.offset + view.per_line * line + view.per_ray * ray, view.per_ray, -2, length, 0, 1},
          &sums[(ray - rays.begin) * Depth]);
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
  CpuSliceProjector(const SliceGeometry& geometry, Index planes, Workspace workspace)
      : forward_(forward_table(geometry)),
        back_(back_tables(geometry)),
        workspace_(std::move(workspace)),
        room_(float_depth(planes) *
              std::max(
                  padded_positions(geometry.ny, geometry.nx, forward_margin),
                  padded_positions(std::ssize(geometry.views), geometry.columns, back_margin()))) {
    workspace_.room<float>(room_, Device::cpu);
  }

  void forward(const View<const float>& volume, PlaneBlend slices_to_row, Range rows,
               const View<float>& projections) override {
    const Index columns = projections.extent(2);
    const std::vector<Range> ray_groups = split_range({0, columns}, rays_per_task);
    while (!rows.empty()) {
      const Packed slices = pack(slices_of(volume), slices_to_row, rows, forward_margin, buffer());
      const auto count = static_cast<int>(std::min<Index>(slices.depth, rows.size()));
#pragma omp parallel for collapse(2) schedule(dynamic)
      for (const Range& rays : ray_groups) {
        for (Index view = 0; view < std::ssize(forward_); ++view) {
          float* const first =
              projections.data() + (view * projections.extent(1) + rows.begin) * columns;
          forward_task(slices, forward_[view], rays, columns, {first, columns, count});
        }
      }
      rows.begin += count;
    }
  }

  void back(const View<const float>& projections, PlaneBlend rows_to_slice, Range slices,
            const View<float>& volume) override {
    const Index nx = volume.extent(2);
    const std::vector<Range> bands = split_range({0, volume.extent(1)}, run_length);
    const std::vector<Range> strips = split_range({0, nx}, run_length);
    while (!slices.empty()) {
      const Packed rows = pack(rows_of(projections, back_.weights.data()), rows_to_slice, slices,
                               back_margin(), buffer());
      const Planes target{volume.part(slices).data(), volume.extent(1) * nx,
                          static_cast<int>(std::min<Index>(rows.depth, slices.size()))};
#pragma omp parallel for collapse(2) schedule(dynamic)
      for (const Range& ys : bands) {
        for (const Range& xs : strips) {
          back_task(rows, back_, ys, xs, nx, target);
        }
      }
      slices.begin += target.count;
    }
  }

 private:
  [[nodiscard]] View<float> buffer() const { return workspace_.room<float>(room_, Device::cpu); }
  [[nodiscard]] int back_margin() const { return 2 * back_.reach; }

  std::vector<ForwardView> forward_;
  BackTables back_;
  Workspace workspace_;
  Index room_;
};

}  // namespace

Index planes_per_pass(Cpu) {
  return most_planes;
}

Index packed_bytes(Cpu, PlaneSize size, Index planes) {
  return padded_positions(size.lines, size.length, forward_margin) * float_depth(planes) *
         Index{sizeof(float)};
}

std::unique_ptr<SliceProjector> make_slice_projector(Cpu, const SliceGeometry& geometry,
                                                     Index planes, Precision,
                                                     const Workspace& workspace) {
  return std::make_unique<CpuSliceProjector>(geometry, planes, workspace);
}

}  // namespace ff::tomo
