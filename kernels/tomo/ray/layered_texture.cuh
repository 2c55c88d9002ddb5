// A stack of layers that the GPU's texture units read, with zeros around each layer.
#pragma once

#include <optional>

#include "kernels/core/gpu/cuda.hpp"
#include "kernels/tomo/ray/ray_views.hpp"

namespace ff::tomo {

/// Full precision. Texel i spans [i, i + 1) and holds one float, and the kernel interpolates.
struct ExactStack {
  static constexpr cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  static constexpr int extra_lines = 0;

  cudaTextureObject_t texture;
  int size[3];

  /// One gather (tld4) fetches all four texels, at half the usual rate. CUDA C++ has no such call
  /// for layered textures.
  [[nodiscard]] __device__ Quad quad(int layer, float a, float b) const {
    Quad quad;
    asm("tld4.r.a2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
        : "=f"(quad.below), "=f"(quad.last), "=f"(quad.beside), "=f"(quad.first)
        : "l"(texture), "r"(layer), "f"(a + 1), "f"(b + 1));
    return quad;
  }

  [[nodiscard]] __device__ float at(int layer, Spot spot) const {
    return interpolate(*this, layer, spot);
  }
};

/// Fast precision. A texel of line b holds the values of lines b - 1 and b as float16. The texture
/// unit interpolates along the lines and the kernel between them. The unit's 8-bit weights cause an
/// error of 2e-3 on white noise. Its bilinear mode would also round their products, and give 4e-3.
struct PairedStack {
  static constexpr cudaChannelFormatDesc format{16, 16, 0, 0, cudaChannelFormatKindFloat};
  static constexpr int extra_lines = 1;

  cudaTextureObject_t texture;
  int size[3];

  [[nodiscard]] __device__ float at(int layer, Spot spot) const {
    const float lines = floorf(spot.offset[1]);
    const auto pair = tex2DLayered<float2>(texture, spot.whole[0] + 0.5F + spot.offset[0],
                                           spot.whole[1] + 1.5F + lines, layer);
    return pair.x + (spot.offset[1] - lines) * (pair.y - pair.x);
  }
};

/// Stores any 32 bits. It is surf2DLayeredwrite, which Clang lacks.
__device__ inline void write_texel(cudaSurfaceObject_t surface, int a, int b, int layer,
                                   unsigned bits) {
  asm volatile("sust.b.a2d.b32.trap [%0, {%1, %2, %3, %3}], {%4};" ::"l"(surface), "r"(layer),
               "r"(4 * a), "r"(b), "r"(bits));
}

class LayeredTexture {
 public:
  /// The format has 32 bits.
  LayeredTexture(const Block& room, const cudaChannelFormatDesc& format) {
    const auto extent = [&](int place) { return static_cast<std::size_t>(room.size[place]); };
    const cudaError_t status =
        cudaMalloc3DArray(&array_, &format, {extent(0), extent(1), extent(2)},
                          cudaArrayLayered | cudaArraySurfaceLoadStore);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // clears it, for a caller that goes on
      refuse_allocation(Device::cuda, bytes(room));
    }
    check(status, "allocating a texture");
    counted_.emplace(Device::cuda, bytes(room));
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array_;
    cudaTextureDesc reading{};
    reading.addressMode[0] = reading.addressMode[1] = cudaAddressModeBorder;
    reading.filterMode = cudaFilterModeLinear;
    check(cudaCreateTextureObject(&texture_, &resource, &reading, nullptr), "creating a texture");
    check(cudaCreateSurfaceObject(&surface_, &resource), "creating a texture");
  }
  LayeredTexture(const LayeredTexture&) = delete;
  LayeredTexture& operator=(const LayeredTexture&) = delete;

  ~LayeredTexture() {
    cudaStreamSynchronize(compute_stream());  // queued kernels may still read it
    cudaDestroySurfaceObject(surface_);
    cudaDestroyTextureObject(texture_);
    cudaFreeArray(array_);
  }

  [[nodiscard]] cudaTextureObject_t texture() const { return texture_; }
  [[nodiscard]] cudaSurfaceObject_t surface() const { return surface_; }

 private:
  static Index bytes(const Block& room) {
    return Index{sizeof(float)} * room.size[0] * room.size[1] * room.size[2];
  }

  std::optional<ForeignMemory> counted_;
  cudaArray_t array_ = nullptr;
  cudaTextureObject_t texture_ = 0;
  cudaSurfaceObject_t surface_ = 0;
};

}  // namespace ff::tomo
