// The hogel transform of hogels.hpp on the GPU. In shared memory, x counts a tile's hogels, (v, u)
// are the views, and j is the column within a hogel.
#include "kernels/holo/hogels.hpp"

#include <bit>

#include "kernels/core/gpu/launch.cuh"
#include "kernels/core/gpu/loads.cuh"

namespace ff::holo {
namespace {

constexpr int hogel_threads = 128;

struct HogelTile {
  int width_bits;  ///< log2 of its hogels
  int pitch;       ///< the padded length of the axes u and j: odd, to avoid bank conflicts
  unsigned gaps;   ///< 2^32 / across, rounded up, to divide by it; 0 if the pitch has no padding

  [[nodiscard]] FF_HD int width() const { return 1 << width_bits; }

  [[nodiscard]] __device__ int ray(int view, int place) const {
    return ((view + static_cast<int>(__umulhi(view, gaps))) << width_bits) + place;
  }
};

__device__ void load_plane(const HogelPass& pass, HogelTile tile, int y, int left, Cx* rays) {
  const Hogels& hogels = pass.rays.hogels;
  const int length = min(tile.width(), hogels.width - left) * hogels.across;
  for (auto task = static_cast<int>(threadIdx.x); task < hogels.views() * tile.width();
       task += hogel_threads) {
    const int v = (task >> tile.width_bits) / hogels.across;
    const int column = task - v * tile.width() * hogels.across;
    const Index row = Index{y} * hogels.down + v;
    const int view = v * hogels.across + column % hogels.across;
    const Cx* const value = pass.plane + row * hogels.columns() + left * hogels.across + column;
    rays[tile.ray(view, column / hogels.across)] =
        column < length ? read_only(pass.before + view) * *value : Cx{};
  }
}

/// Calls put(view, the ray's index in shared memory, its amplitude) for each of the tile's rays. A
/// thread stays on one hogel and steps through the views, so that a warp's loads fall into few
/// cache lines.
template <class Put>
__device__ void load_amplitudes(const Rays& rays, HogelTile tile, int y, int left, Put put) {
  constexpr int together = 8;  // loads in flight
  const int place = static_cast<int>(threadIdx.x) & (tile.width() - 1);
  const int x = min(left + place, rays.hogels.width - 1);
  const int step = hogel_threads >> tile.width_bits;
  const int views = rays.hogels.views();
  int view = static_cast<int>(threadIdx.x) >> tile.width_bits;
  if (rays.shift != 0) {
    for (; view < views; view += step) put(view, tile.ray(view, place), rays.amplitude(view, y, x));
  }
  for (; view < views; view += together * step) {
    float values[together];
#pragma unroll
    for (int i = 0; i < together; ++i)
      values[i] = rays.stored(min(view + i * step, views - 1), y, x);
#pragma unroll
    for (int i = 0; i < together; ++i) {
      if (view + i * step < views)
        put(view + i * step, tile.ray(view + i * step, place), values[i]);
    }
  }
}

/// Loads rays with random phases. One call of the generator gives the phases of four neighbouring
/// pixels, so a thread takes four here. The amplitudes are loaded in another thread mapping, and so
/// pass through `spare` in shared memory.
__device__ void load_with_phases(const HogelPass& pass, HogelTile tile, int y, int left,
                                 float* spare, Cx* rays) {
  load_amplitudes(pass.rays, tile, y, left,
                  [&](int, int at, float amplitude) { spare[at] = amplitude; });
  __syncthreads();
  const int draw_bits = max(tile.width_bits - 2, 0);
  for (auto task = static_cast<int>(threadIdx.x); task < pass.rays.hogels.views() << draw_bits;
       task += hogel_threads) {
    const int view = task >> draw_bits;
    const int x = (left / Rays::together + task - (view << draw_bits)) * Rays::together;
    const Cx before = read_only(pass.before + view);
    Cx phases[Rays::together] = {{1, 0}, {1, 0}, {1, 0}, {1, 0}};
    pass.rays.draw_phases(view, y, x, phases);
#pragma unroll
    for (int i = 0; i < Rays::together; ++i) {
      const int place = x + i - left;
      const int at = tile.ray(view, place);
      if (place >= 0 && place < tile.width()) rays[at] = spare[at] * (before * phases[i]);
    }
  }
}

/// Multiplies `lines` vectors by a matrix. Vector l starts at input(l), and its elements lie `step`
/// apart. output(l) returns a function that stores its results. A thread makes 4 outputs and their
/// 4 mirror images for each of 2 vectors, so that it uses each loaded value several times.
template <class Input, class Output>
__device__ void multiply_lines(const HogelFactors& matrix, int lines, int step, Input input,
                               Output output) {
  constexpr int together = HogelFactors::together;
  const int last = matrix.size - 1;
  const int part = (lines + 1) / 2;
  for (auto task = static_cast<int>(threadIdx.x); task < part * (matrix.pitch() / together);
       task += hogel_threads) {
    const int first = task / part * together;
    const int line[2] = {task % part, min(task % part + part, lines - 1)};
    const Cx* const terms[2] = {input(line[0]), input(line[1])};
    const auto* waves = reinterpret_cast<const float4*>(matrix.waves + first);
    Cx even[2][together] = {};
    Cx odd[2][together] = {};
#pragma unroll 2
    for (int u = 0; u < matrix.half(); ++u, waves += matrix.pitch() / 2) {
      const float4 two[] = {__ldg(waves), __ldg(waves + 1)};
      const Cx wave[together] = {
          {two[0].x, two[0].y}, {two[0].z, two[0].w}, {two[1].x, two[1].y}, {two[1].z, two[1].w}};
#pragma unroll
      for (int l = 0; l < 2; ++l) {
        const Cx low = terms[l][u * step];
        const Cx high = terms[l][(last - u) * step];
#pragma unroll
        for (int i = 0; i < together; ++i) {
          even[l][i] += wave[i].re * (low + high);
          odd[l][i] += wave[i].im * Cx{high.im - low.im, low.re - high.re};
        }
      }
    }
    const decltype(output(0)) stores[2] = {output(line[0]), output(line[1])};
#pragma unroll
    for (int i = 0; i < together; ++i) {
      const int j = first + i;
      if (j >= matrix.half()) break;
      const Cx after[] = {read_only(matrix.after + j), read_only(matrix.after + last - j)};
#pragma unroll
      for (int l = 0; l < 2; ++l) {
        if (l == 1 && line[0] + part == lines) break;
        stores[l](j, after[0] * (even[l][i] + odd[l][i]));
        stores[l](last - j, after[1] * (even[l][i] - odd[l][i]));
      }
    }
  }
}

/// A block takes a tile of up to 64 neighbouring hogels of one row. It loads their rays into shared
/// memory as [v, u, x], applies the horizontal matrix to give [v, x, j], and applies the vertical
/// one straight into the plane. In that layout neighbouring threads write neighbouring columns, so
/// the stores coalesce. Both products divide their work among threads as in multiply_lines.
__global__ void __launch_bounds__(hogel_threads, 6)
    transform_hogel_tiles(const __grid_constant__ HogelPass pass, HogelTile tile) {
  const Hogels& hogels = pass.rays.hogels;
  const unsigned tiles = (hogels.width + tile.width() - 1) >> tile.width_bits;
  const auto y = static_cast<int>(blockIdx.x / tiles);
  const auto left = static_cast<int>(blockIdx.x % tiles) * tile.width();
  Cx* const rays = shared_memory<Cx>();
  Cx* const halfway = rays + hogels.down * tile.pitch * tile.width();

  if (pass.in_place) {
    load_plane(pass, tile, y, left, rays);
  } else if (pass.rays.random_phase) {
    load_with_phases(pass, tile, y, left, reinterpret_cast<float*>(halfway), rays);
  } else {
    load_amplitudes(pass.rays, tile, y, left, [&](int view, int at, float amplitude) {
      rays[at] = amplitude * read_only(pass.before + view);
    });
  }
  __syncthreads();
  multiply_lines(
      pass.across, hogels.down * tile.width(), tile.width(),
      [&](int line) {
        const int v = line >> tile.width_bits;
        return rays + line + v * (tile.pitch - 1) * tile.width();
      },
      [&](int line) {
        return [hogel = halfway + line * tile.pitch](int j, Cx value) { hogel[j] = value; };
      });
  __syncthreads();
  const Index columns = hogels.columns();
  Cx* const corner = pass.plane + Index{y} * hogels.down * columns + left * hogels.across;
  multiply_lines(
      pass.down, min(tile.width(), hogels.width - left) * hogels.across, tile.width() * tile.pitch,
      [&](int column) { return halfway + column + __umulhi(column, tile.gaps); },
      [&](int column) {
        return [top = corner + column, columns](int i, Cx value) { top[i * columns] = value; };
      });
}

}  // namespace

void run_hogel_pass(Cuda, const HogelPass& pass) {
  constexpr int tile_rays = 3072;  // four or more blocks then share a multiprocessor
  const Hogels& hogels = pass.rays.hogels;
  const auto width =
      std::bit_floor<unsigned>(std::clamp(tile_rays / (hogels.down * (hogels.across | 1)), 1, 64));
  const bool gaps = width > 1 && hogels.across % 2 == 0;
  const HogelTile tile{std::countr_zero(width), hogels.across + (gaps ? 1 : 0),
                       gaps ? ~0U / hogels.across + 1 : 0};
  launch(
      transform_hogel_tiles,
      {static_cast<unsigned>(hogels.height * ceil_div(hogels.width, tile.width())), hogel_threads,
       2 * hogels.down * tile.pitch * tile.width() * static_cast<int>(sizeof(Cx))},
      pass, tile);
}

}  // namespace ff::holo
