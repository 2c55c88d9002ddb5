// A block takes neighbouring hogels of one row through shared memory: as rays [v, u, x], and after
// the matrix across as [v, x, j], from where rows of the plane leave in one piece.
#include "kernels/holo/hogels.hpp"

#include <bit>

#include "kernels/core/launch.cuh"

namespace ff::holo {
namespace {

constexpr int hogel_threads = 256;

struct HogelTile {
  int width_bits;  ///< log2 of its hogels
  int pitch;       ///< between hogels in [v, x, j]: odd, to spread over the banks

  [[nodiscard]] FF_HD int width() const { return 1 << width_bits; }
};

__device__ void load_tile(const HogelPass& pass, HogelTile tile, int y, int left, Cx* rays) {
  const Hogels& hogels = pass.rays.hogels;
  const auto first = static_cast<int>(threadIdx.x);
  if (pass.input != nullptr) {
    const int length = min(tile.width(), hogels.width - left) * hogels.across;
    for (int task = first; task < hogels.down * tile.width() * hogels.across;
         task += hogel_threads) {
      const int v = (task >> tile.width_bits) / hogels.across;
      const int column = task - v * tile.width() * hogels.across;
      const Index row = Index{y} * hogels.down + v;
      rays[(v * hogels.across + column % hogels.across) * tile.width() + column / hogels.across] =
          column < length ? pass.input[row * hogels.columns() + left * hogels.across + column]
                          : Cx{};
    }
    return;
  }
  const int draw_bits = max(tile.width_bits - 2, 0);
  for (int task = first; task < hogels.views() << draw_bits; task += hogel_threads) {
    const int view = task >> draw_bits;
    const int x = (left / Rays::together + task - (view << draw_bits)) * Rays::together;
    Cx values[Rays::together];
    pass.rays.load(view, y, x, values);
#pragma unroll
    for (int i = 0; i < Rays::together; ++i) {
      const int place = x + i - left;
      if (place >= 0 && place < tile.width()) rays[view * tile.width() + place] = values[i];
    }
  }
}

/// Multiplies `lines` vectors by a matrix. Vector l starts at input(l), and its elements lie `step`
/// apart; output(l) returns what stores its results. A thread makes 4 results of each of 2 vectors,
/// so that 4 loads feed 32 products.
template <class Input, class Output>
__device__ void multiply_lines(const Cx* matrix, int size, int lines, int step, Input input,
                               Output output) {
  constexpr int together = HogelMatrix::together;
  const int pitch = HogelMatrix::pitch(size);
  const int half = (lines + 1) / 2;
  for (auto task = static_cast<int>(threadIdx.x); task < half * (pitch / together);
       task += hogel_threads) {
    const int first = task / half * together;
    const int line[2] = {task % half, min(task % half + half, lines - 1)};
    const Cx* terms[2] = {input(line[0]), input(line[1])};
    const auto* factors = reinterpret_cast<const float4*>(matrix + first);
    Cx sums[2][together] = {};
#pragma unroll 2
    for (int k = 0; k < size; ++k, factors += pitch / 2) {
      const float4 low = __ldg(factors);
      const float4 high = __ldg(factors + 1);
      const Cx f[together] = {{low.x, low.y}, {low.z, low.w}, {high.x, high.y}, {high.z, high.w}};
#pragma unroll
      for (int l = 0; l < 2; ++l) {
        const Cx term = terms[l][k * step];
#pragma unroll
        for (int i = 0; i < together; ++i) {
          sums[l][i].re = fmaf(-f[i].im, term.im, fmaf(f[i].re, term.re, sums[l][i].re));
          sums[l][i].im = fmaf(f[i].im, term.re, fmaf(f[i].re, term.im, sums[l][i].im));
        }
      }
    }
#pragma unroll
    for (int l = 0; l < 2; ++l) {
      if (l == 1 && line[0] + half == lines) break;
      const auto store = output(line[l]);
#pragma unroll
      for (int i = 0; i < together; ++i) {
        if (first + i < size) store(first + i, sums[l][i]);
      }
    }
  }
}

__global__ void __launch_bounds__(hogel_threads, 4)
    transform_hogel_tiles(const __grid_constant__ HogelPass pass, HogelTile tile) {
  const Hogels& hogels = pass.rays.hogels;
  const unsigned tiles = (hogels.width + tile.width() - 1) >> tile.width_bits;
  const auto y = static_cast<int>(blockIdx.x / tiles);
  const auto left = static_cast<int>(blockIdx.x % tiles) * tile.width();
  Cx* const rays = shared_memory<Cx>();
  Cx* const halfway = rays + hogels.views() * tile.width();

  load_tile(pass, tile, y, left, rays);
  __syncthreads();
  multiply_lines(
      pass.across, hogels.across, hogels.down * tile.width(), tile.width(),
      [&](int line) {
        const int v = line >> tile.width_bits;
        return rays + line + v * (hogels.across - 1) * tile.width();
      },
      [&](int line) {
        return [hogel = halfway + line * tile.pitch](int j, Cx value) { hogel[j] = value; };
      });
  __syncthreads();
  const Index columns = hogels.columns();
  Cx* const corner = pass.plane + Index{y} * hogels.down * columns + left * hogels.across;
  multiply_lines(
      pass.down, hogels.down, min(tile.width(), hogels.width - left) * hogels.across,
      tile.width() * tile.pitch,
      [&](int column) {
        return halfway + column + column / hogels.across * (tile.pitch - hogels.across);
      },
      [&](int column) {
        return [top = corner + column, columns](int i, Cx value) { top[i * columns] = value; };
      });
}

}  // namespace

void run_hogel_pass(Cuda, const HogelPass& pass) {
  constexpr unsigned tile_rays = 3072;  // four blocks then share a multiprocessor
  const Hogels& hogels = pass.rays.hogels;
  const unsigned width = std::clamp(tile_rays / hogels.views(), 1U, 64U);
  const HogelTile tile{std::countr_zero(std::bit_floor(width)),
                       width == 1 ? hogels.across : hogels.across | 1};
  const int values = (hogels.views() + hogels.down * tile.pitch) * tile.width();
  launch(transform_hogel_tiles,
         {static_cast<unsigned>(hogels.height * ceil_div(hogels.width, tile.width())),
          hogel_threads, values * static_cast<int>(sizeof(Cx))},
         pass, tile);
}

}  // namespace ff::holo
