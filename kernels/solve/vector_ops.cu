#include "kernels/solve/vector_ops.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, loops::AddNoise);
template void for_each(Cuda, Index, loops::Fill);
template void for_each(Cuda, Index, loops::Axpby);
template void for_each(Cuda, Index, loops::Multiply);
template void for_each(Cuda, Index, loops::InvertAbove);
template void for_each(Cuda, Index, loops::AddWeighted);
template void for_each(Cuda, Index, loops::Clamp);
template void for_each(Cuda, Index, loops::RootOfWeight);
template void for_each(Cuda, Index, loops::LargestOfSome);
template void for_each(Cuda, Index, loops::DropBlocked);
template void for_each(Cuda, Index, loops::Binarize);
template void for_each(Cuda, Index, loops::CgAdvance);
template double sum_over(Cuda, Index, loops::AxpbyAndSquare);
template double sum_over(Cuda, Index, loops::Dot);
template Sums<5> sum_over(Cuda, Index, loops::CgProducts);
template Sums<2> sum_over(Cuda, Index, loops::WeighResidual);
template double sum_over(Cuda, Index, loops::LimitStep);
template double sum_over(Cuda, Index, loops::ZeroNonFinite);

}  // namespace ff
