#include "kernels/holo/scene.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, holo::loops::RenderView);
template void for_each(Cuda, Index, holo::loops::AddRefocused);

}  // namespace ff
