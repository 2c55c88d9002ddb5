#include "kernels/holo/phase_fit.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, holo::loops::RayTargets);
template void for_each(Cuda, Index, holo::loops::FocalTarget);
template void for_each(Cuda, Index, holo::loops::SumIntensities);
template void for_each(Cuda, Index, holo::loops::WeighMisfit);
template void for_each(Cuda, Index, holo::loops::ShowPhases);
template void for_each(Cuda, Index, holo::loops::DrawTurns);
template void for_each(Cuda, Index, holo::AdamStep);
template Sums<4> sum_over(Cuda, Index, holo::loops::AgreementTerm);

}  // namespace ff
