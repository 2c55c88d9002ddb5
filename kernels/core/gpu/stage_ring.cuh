// Streams data through shared memory in stages, so that later ones arrive while one is read.
#pragma once

#include "kernels/core/gpu/async_copy.cuh"
#include "kernels/core/gpu/box_copy.cuh"

namespace ff {

/// The ring for start_copy. The block meets at a barrier before each stage.
class BarrierRing {
 public:
  struct Shared {};
  struct Copies {
    static constexpr bool of_boxes = false;
  };
  static constexpr int most_places = 2;

  /// All threads make it. It is a barrier.
  __device__ BarrierRing(Shared&, int) { __syncthreads(); }

  /// All threads call fill(stage, place, copies) to start each stage's copies to one of `places`
  /// parts of shared memory, and consume(stage, place) once those have arrived. Other stores of
  /// `fill` are then visible too. With one place, nothing is read while copies are under way.
  template <class Fill, class Consume>
  __device__ void stream(int stages, int places, Fill fill, Consume consume) {
    Copies copies;
    const int ahead = places - 1;
    for (int stage = -ahead; stage < stages; ++stage) {
      if (stage >= 0) finish_copies();
      if (stage + ahead < stages) fill(stage + ahead, (stage + ahead) & ahead, copies);
      if (ahead == 0) finish_copies();
      if (stage >= 0) consume(stage, stage & ahead);
    }
  }
};

// Later GPUs have the engine too, but it has not been tried there.
#if __CUDA_ARCH__ == 900

/// The ring for the copy engine. Each place has a barrier that tells when it is full, and one that
/// tells when all warps have read it. So with three places or more, warps need not keep in step,
/// and some compute while others wait.
class EngineRing {
 public:
  static constexpr int most_places = 6;

  struct Shared {
    std::uint64_t filled[most_places];
    std::uint64_t emptied[most_places];
  };

  /// One warp's part of a stage. Its lanes all make the same calls.
  class Copies {
   public:
    static constexpr bool of_boxes = true;

    /// Which of the stage's fillers it is.
    [[nodiscard]] __device__ int filler() const { return filler_; }

    /// Starts as many boxes, one below the other, as cover that many lines.
    __device__ void start_run(const BoxSource& source, BoxCorner corner, int lines, int box_lines,
                              int line_bytes, void* target) {
      // The instruction takes only values that the compiler knows to be the same in all lanes.
      const auto uniform = [](auto value) { return __shfl_sync(~0U, value, 0); };
      const int end = uniform(corner.line + lines);
      const int box_bytes = uniform(box_lines * line_bytes);
      const auto description = uniform(reinterpret_cast<std::uint64_t>(&source));
      const unsigned filled = uniform(filled_);
      unsigned to = uniform(shared_address(target));
      corner = {uniform(corner.word), uniform(corner.line), uniform(corner.layer)};
#pragma unroll 1
      for (; corner.line < end; corner.line += box_lines, to += box_bytes, bytes_ += box_bytes) {
        asm volatile(
            "{ .reg .pred leads; elect.sync _|leads, 0xFFFFFFFF; "
            "@leads cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
            "[%0], [%1, {%2, %3, %4}], [%5]; }" ::"r"(to),
            "l"(description), "r"(corner.word), "r"(corner.line), "r"(corner.layer), "r"(filled)
            : "memory");
      }
    }

   private:
    friend EngineRing;

    __device__ Copies(unsigned filled, int filler) : filled_(filled), filler_(filler) {}

    unsigned filled_;
    int filler_;
    int bytes_ = 0;
  };

  /// As BarrierRing's, for a block whose warps are a power of two. They take turns to be the
  /// `fillers` of a stage. Boxes may overwrite what the threads have stored before.
  __device__ EngineRing(Shared& shared, int fillers)
      : barriers_(shared_address(&shared)), fillers_(fillers) {
    asm("" : "+r"(barriers_));  // or the compiler would work it out again at each use
    if (const auto number = static_cast<int>(threadIdx.x); number < 2 * most_places) {
      asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(filled(number)),
                   "r"(number < most_places ? fillers : blockDim.x / warp_size));
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
  }

  /// As BarrierRing's, but only a stage's fillers call `fill`.
  template <class Fill, class Consume>
  __device__ void stream(int stages, int places, Fill fill, Consume consume) {
    const int ahead = places > 2 ? places - 2 : places - 1;
    int turn = __shfl_sync(~0U, static_cast<int>(threadIdx.x) / warp_size, 0);
    for (int stage = -ahead, place = ahead == 0 ? 0 : places - ahead; stage < stages; ++stage) {
      if (turn < fillers_ && stage + ahead < stages) {
        const int later = place + ahead - (place + ahead < places ? 0 : places);
        wait(emptied(later), ~parities_ >> later);
        Copies copies(filled(later), turn);
        fill(stage + ahead, later, copies);
        arrive(filled(later), copies.bytes_);
      }
      turn = (turn - fillers_) & static_cast<int>(blockDim.x / warp_size - 1);
      if (stage >= 0) {
        wait(filled(place), parities_ >> place);
        consume(stage, place);
        arrive(emptied(place), 0);
        parities_ ^= 1U << place;
      }
      place = place + 1 == places ? 0 : place + 1;
    }
  }

 private:
  [[nodiscard]] __device__ unsigned filled(int place) const {
    return barriers_ + place * unsigned{sizeof(std::uint64_t)};
  }
  [[nodiscard]] __device__ unsigned emptied(int place) const { return filled(most_places + place); }

  /// For the whole warp. The barrier also waits for that many more bytes.
  __device__ static void arrive(unsigned barrier, int bytes) {
    __syncwarp();
    asm volatile(
        "{ .reg .pred leads; elect.sync _|leads, 0xFFFFFFFF; "
        "@leads mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1; }" ::"r"(barrier),
        "r"(bytes)
        : "memory");
  }

  /// Until the barrier's round of that parity is over. A new barrier has just ended an odd one.
  __device__ static void wait(unsigned barrier, unsigned parity) {
    asm volatile(
        "{ .reg .pred over; again: mbarrier.try_wait.parity.shared.b64 over, [%0], %1; "
        "@!over bra again; }" ::"r"(barrier),
        "r"(parity & 1U)
        : "memory");
  }

  unsigned barriers_;
  int fillers_;
  unsigned parities_ = 0;  ///< of how often this warp has read each place
};

using BoxRing = EngineRing;

#else

/// The ring for kernels that copy boxes where the GPU can.
using BoxRing = BarrierRing;

#endif

}  // namespace ff
