#include "kernels/tomo/prepare/paganin.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, tomo::loops::PadFrames);
template void for_each(Cuda, Index, tomo::loops::CropFrames);
template void for_each(Cuda, Index, tomo::loops::DampFrequency);

}  // namespace ff
