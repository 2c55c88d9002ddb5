// The CUDA slice projector. It packs up to 64 planes at a time, and picks the kernel for each pack.
#include "kernels/tomo/slice/slice_back.cuh"
#include "kernels/tomo/slice/slice_forward.cuh"

namespace ff::tomo {
namespace {

/// The tensor-core kernels work out 8 or 16 weights per sample where the float32 ones need 2. That
/// pays only if several planes share the weights.
constexpr Index least_tensor_planes = 5;

Packing half_packing(Index remaining) {
  if (remaining > 32) return {true, 64};
  return {true, remaining > 16 ? 32 : 16};
}

class CudaSliceProjector final : public SliceProjector {
 public:
  CudaSliceProjector(const SliceGeometry& geometry, Index planes, Precision precision,
                     const Workspace& workspace)
      : precision_(precision),
        forward_(geometry),
        back_(geometry),
        packer_(workspace,
                slice_projector_bytes(Device::cuda, {geometry.ny, geometry.nx},
                                      {std::ssize(geometry.views), geometry.columns}, planes)) {}

  void forward(const View<const float>& volume, PlaneBlend slices_to_row, Range rows,
               const View<float>& projections) override {
    while (!rows.empty()) {
      const PackedPlanes slices =
          packer_.pack(slices_of(volume), slices_to_row, rows, choose(forward_, rows.size()));
      forward_.run(slices, rows.begin, projections);
      rows.begin += slices.count;
    }
  }

  void back(const View<const float>& projections, PlaneBlend rows_to_slice, Range slices,
            const View<float>& volume) override {
    while (!slices.empty()) {
      const PackedPlanes rows = packer_.pack(rows_of(projections, back_.view_weights()),
                                             rows_to_slice, slices, choose(back_, slices.size()));
      back_.run(rows, volume.part(slices));
      slices.begin += rows.count;
    }
  }

 private:
  template <class Kernels>
  [[nodiscard]] Packing choose(const Kernels& kernels, Index remaining) const {
    if (precision_ == Precision::fast && remaining >= least_tensor_planes &&
        kernels.supports(half_packing(remaining))) {
      return half_packing(remaining);
    }
    // Voxels and pixels of very different sizes make wide windows, which leave room for few planes.
    Packing packing{false, float_depth(remaining)};
    while (!kernels.supports(packing)) {
      ensure(packing.depth > 1, "one plane's windows must fit in shared memory");
      packing.depth = float_depth(packing.depth / 2);
    }
    return packing;
  }

  Precision precision_;
  CudaForwardProjector forward_;
  CudaBackProjector back_;
  PlanePacker packer_;
};

}  // namespace

Index planes_per_pass(Cuda) {
  return most_packed_planes;
}

Index packed_bytes(Cuda, PlaneSize size, Index planes) {
  const int halves = planes >= least_tensor_planes ? half_packing(planes).bytes() : 0;
  return size.lines * size.length * std::max(halves, Packing{false, float_depth(planes)}.bytes());
}

std::unique_ptr<SliceProjector> make_slice_projector(Cuda, const SliceGeometry& geometry,
                                                     Index planes, Precision precision,
                                                     const Workspace& workspace) {
  return std::make_unique<CudaSliceProjector>(geometry, planes, precision, workspace);
}

}  // namespace ff::tomo
