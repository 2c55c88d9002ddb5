// Interpolation in three dimensions on tensor cores. A row of a window, for all coils, is a matrix
// [real number, 8 cells], and multiplies the weights [8 cells, 8 samples] of a *bunch* of samples.
//
// The cores take TF32, which has 11 bits. So each factor is split into its leading bits and the
// rest, and three products keep nearly the precision of float32.
#include "kernels/core/gpu/async_copy.cuh"
#include "kernels/mri/nufft/gridding.hpp"
#include "kernels/mri/nufft/segments.cuh"

namespace ff::nufft {
namespace {

constexpr int bunch = 8;
constexpr int product_warps = 4;

/// A product takes the two parts of 8 coils.
constexpr int coil_products = largest_coil_batch / 8;

/// The cores ignore the low 13 bits, so `leading` may keep them.
struct Split {
  float leading = 0;
  float rest = 0;

  __device__ static Split of(float value) {
    float rest = value - __uint_as_float(__float_as_uint(value) & 0xFFFFE000U);
    asm volatile("" : "+f"(rest));  // or the compiler would work it out again for each bunch
    return {value, rest};
  }
};

/// c [16, 8] += a [16, 8] b [8, 8]. With g = lane / 4 and t = lane % 4, a lane holds a at (g, t),
/// (g + 8, t), (g, t + 4) and (g + 8, t + 4); b at (t, g) and (t + 4, g); and c at (g, 2 t),
/// (g, 2 t + 1), (g + 8, 2 t) and (g + 8, 2 t + 1).
__device__ void add_split_product([[maybe_unused]] const Split (&a)[4],
                                  [[maybe_unused]] const Split (&b)[2],
                                  [[maybe_unused]] float (&c)[4]) {
#if __CUDA_ARCH__ >= 800
  const auto add = [&](float Split::* of_a, float Split::* of_b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(__float_as_uint(a[0].*of_a)), "r"(__float_as_uint(a[1].*of_a)),
          "r"(__float_as_uint(a[2].*of_a)), "r"(__float_as_uint(a[3].*of_a)),
          "r"(__float_as_uint(b[0].*of_b)), "r"(__float_as_uint(b[1].*of_b)));
  };
  add(&Split::rest, &Split::leading);
  add(&Split::leading, &Split::rest);
  add(&Split::leading, &Split::leading);
#endif
}

/// The weights of one sample. Along the slow axis they start at its first plane.
struct alignas(16) SampleWeights {
  float slow[window];
  float middle[window];
  float fast[window];
  int plane;
  unsigned sample;
};

/// A warp's copy in shared memory of one plane of the window. A lane copies two coils of a cell at
/// a time. A cell's pitch keeps the four cells that neighbouring lanes read in different banks.
class PlaneCopy {
 public:
  using Cells = Cx[window][window][largest_coil_batch + 4];

  __device__ PlaneCopy(const Segments& all, const Segment& segment, const Cx* grid, Cells& cells)
      : all_(all), middle_(segment.middle), grid_(grid), cells_(cells) {
    for (int half = 0; half < 2; ++half) {
      offsets_[half] = (segment.fast + lane() / 8 + 4 * half) % all.cells.fast * all.coil_batch +
                       min(lane() % 8 * 2, all.coil_batch - 2);
    }
  }

  /// Starts to copy a plane, which wraps round the grid's end.
  __device__ void request(int plane) const {
    const int row_values = all_.cells.fast * all_.coil_batch;
    const Cx* cells = grid_ + Index{plane < all_.cells.slow ? plane : plane - all_.cells.slow} *
                                  (all_.cells.middle * row_values);
    asm("" : "+l"(cells));  // or the compiler would work out each address from its parts
#pragma unroll
    for (int y = 0; y < window; ++y) {
      const int row = middle_ + y - (middle_ + y < all_.cells.middle ? 0 : all_.cells.middle);
      for (int half = 0; half < 2; ++half) {
        const unsigned offset = row * row_values + offsets_[half];
        start_copy(reinterpret_cast<const float4*>(cells + offset), true,
                   reinterpret_cast<float4*>(cells_[y][lane() / 8 + 4 * half]) + lane() % 8);
      }
    }
  }

  /// This lane's part of the first factors of four rows, once they have arrived.
  __device__ void read(int first_row, Split (&factors)[4][coil_products][4]) const {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const Cx* const cell = cells_[first_row + i / 2][lane() % 4 + i % 2 * 4] + lane() / 4;
      for (int coil = 0; coil < coil_products; ++coil) {
        const Cx value = cell[coil * 8];
        factors[i / 2][coil][i % 2 * 2] = Split::of(value.re);
        factors[i / 2][coil][i % 2 * 2 + 1] = Split::of(value.im);
      }
    }
  }

 private:
  __device__ static int lane() { return static_cast<int>(threadIdx.x) % warp_size; }

  const Segments& all_;
  int middle_;
  const Cx* grid_;
  Cells& cells_;
  int offsets_[2];
};

struct WarpMemory {
  PlaneCopy::Cells cells;
  SampleWeights weights[warp_size];
};

/// A block takes a segment, and each warp 32 samples at a time. A lane first weighs one of them.
/// The warp then goes through the planes of the window that they touch, and multiplies each with
/// the weights of the bunches that do. The sums stay in registers.
template <int Width>
__global__ void __launch_bounds__(product_warps* warp_size, 4)
    interpolate_bunches(const __grid_constant__ Segments all, const Cx* __restrict__ grid,
                        SampleTarget target) {
  constexpr int bunches = warp_size / bunch;
  constexpr int no_plane = -1;
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  const Segment segment = all.segments[blockIdx.x];
  WarpMemory& memory = shared_memory<WarpMemory>()[warp];
  SampleWeights* const weights = memory.weights;
  const PlaneCopy copy(all, segment, grid, memory.cells);

  for (int first = segment.begin + warp * warp_size; first < segment.end;
       first += product_warps * warp_size) {
    const bool is_real = first + lane < segment.end;
    const Footprint own = all.footprints[min(first + lane, segment.end - 1)];
    const int own_plane = own.slow.cell();
    // The first plane from this one on that a sample touches.
    const auto request_from = [&](int plane) {
      const unsigned unfinished = __ballot_sync(~0U, own_plane + Width > plane);
      if (unfinished == 0) return no_plane;
      plane = max(plane, __shfl_sync(~0U, own_plane, __ffs(static_cast<int>(unfinished)) - 1));
      __syncwarp();
      copy.request(plane);
      return plane;
    };
    int next = request_from(0);
    all.weigh<Width>(own.slow, own_plane, weights[lane].slow);
    all.weigh<Width>(own.middle, segment.middle, weights[lane].middle);
    all.weigh<Width>(own.fast, segment.fast, weights[lane].fast);
    weights[lane].plane = own_plane;
    weights[lane].sample = own.sample;

    float sums[bunches][coil_products][4] = {};
    while (next != no_plane) {
      const int plane = next;
      const unsigned touching =
          __ballot_sync(~0U, is_real && own_plane <= plane && plane < own_plane + Width);
      finish_warp_copies();
#pragma unroll
      for (int y = 0; y < window; y += 4) {
        Split data[4][coil_products][4];
        copy.read(y, data);
        if (y + 4 == window) next = request_from(plane + 1);
#pragma unroll
        for (int which = 0; which < bunches; ++which) {
          if ((touching >> (which * bunch) & 0xFFU) == 0) continue;
          const SampleWeights& of = weights[which * bunch + lane / 4];
          const auto tap = static_cast<unsigned>(plane - of.plane);
          const float slow = tap < Width ? of.slow[tap] : 0;
          const float fast[2] = {slow * of.fast[lane % 4], slow * of.fast[lane % 4 + 4]};
#pragma unroll
          for (int row = 0; row < 4; ++row) {
            const Split both[2] = {Split::of(of.middle[y + row] * fast[0]),
                                   Split::of(of.middle[y + row] * fast[1])};
#pragma unroll
            for (int coil = 0; coil < coil_products; ++coil)
              add_split_product(data[row][coil], both, sums[which][coil]);
          }
        }
      }
    }

#pragma unroll
    for (int i = 0; i < 2 * bunches; ++i) {
      const int place = i / 2 * bunch + lane % 4 * 2 + i % 2;
#pragma unroll
      for (int coil = 0; coil < coil_products; ++coil) {
        const int number = coil * 8 + lane / 4;
        if (first + place >= segment.end || number >= target.coils) continue;
        const float (&sum)[4] = sums[i / 2][coil];
        target.put(number, weights[place].sample, {sum[i % 2], sum[2 + i % 2]});
      }
    }
  }
}

}  // namespace

// It takes as long for few coils as for many. The cards for desktops, with a minor version over 0
// or from version 12 on, multiply TF32 about as slowly as float32.
bool suits_products(const Segments& all) {
  if (all.cells.middle == 1 || all.coil_batch < 12 || all.coil_batch % 2 != 0) return false;
  cudaFuncAttributes compiled{};
  check(cudaFuncGetAttributes(&compiled, interpolate_bunches<widest_kernel>),
        "asking how a kernel was compiled");
  return compiled.ptxVersion >= 80 && gpu_attribute(cudaDevAttrComputeCapabilityMinor) == 0 &&
         gpu_attribute(cudaDevAttrComputeCapabilityMajor) < 12;
}

void interpolate_by_products(const Segments& all, const Cx* grid, const SampleTarget& target) {
  with_width(all.kernel.width, [&](auto width) {
    launch(interpolate_bunches<decltype(width)::value>,
           {static_cast<unsigned>(all.segment_count), product_warps * warp_size,
            product_warps * int{sizeof(WarpMemory)}},
           all, grid, target);
  });
}

}  // namespace ff::nufft
