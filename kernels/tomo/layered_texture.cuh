// A stack of layers that the GPU's texture units read, with zeros around each layer.
#pragma once

#include "kernels/core/cuda.hpp"
#include "kernels/tomo/ray_views.hpp"

namespace ff::tomo {

/// With `Rounds`, the texture unit interpolates, with weights of 8 bits. Texel i spans [i, i + 1).
template <bool Rounds>
struct TextureStack {
  cudaTextureObject_t texture;
  int size[3];

  /// One fetch gives all four. CUDA C++ has no call for that on layers.
  [[nodiscard]] __device__ Quad quad(int layer, float a, float b) const {
    Quad quad;
    asm("tld4.r.a2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
        : "=f"(quad.below), "=f"(quad.last), "=f"(quad.beside), "=f"(quad.first)
        : "l"(texture), "r"(layer), "f"(a + 1), "f"(b + 1));
    return quad;
  }

  [[nodiscard]] __device__ float at(int layer, Spot spot) const {
    if constexpr (Rounds) {
      return tex2DLayered<float>(texture, spot.whole[0] + 0.5F + spot.offset[0],
                                 spot.whole[1] + 0.5F + spot.offset[1], layer);
    } else {
      return interpolate(*this, layer, spot);
    }
  }
};

class LayeredTexture {
 public:
  explicit LayeredTexture(const Block& room) : counted_(Device::cuda, bytes(room)) {
    const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
    const auto extent = [&](int place) { return static_cast<std::size_t>(room.size[place]); };
    const cudaError_t status =
        cudaMalloc3DArray(&array_, &format, {extent(0), extent(1), extent(2)},
                          cudaArrayLayered | cudaArraySurfaceLoadStore);
    if (status == cudaErrorMemoryAllocation) refuse_allocation(Device::cuda, bytes(room));
    check(status, "allocating a texture");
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

  ForeignMemory counted_;
  cudaArray_t array_ = nullptr;
  cudaTextureObject_t texture_ = 0;
  cudaSurfaceObject_t surface_ = 0;
};

}  // namespace ff::tomo
