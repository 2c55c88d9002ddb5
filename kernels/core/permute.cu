#include "kernels/core/permute.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, loops::Permute<float>);
template void for_each(Cuda, Index, loops::Permute<Cx>);

}  // namespace ff
