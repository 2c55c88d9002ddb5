#include "kernels/emc/phasing.hpp"

#include "kernels/core/elementwise.cuh"
#include "kernels/core/rows.cuh"

namespace ff {

template void for_each(Cuda, Index, emc::loops::DrawStart);
template void for_each(Cuda, Index, emc::loops::ImposeModuli);
template void for_each(Cuda, Index, emc::loops::FeedBack);
template void for_each(Cuda, Index, emc::loops::BlurSpectrum);
template void for_each(Cuda, Index, emc::loops::CrossSpectrum);
template void for_each(Cuda, Index, emc::loops::MoveSpectrum);
template void for_each(Cuda, Index, emc::loops::AddPhase);
template void for_each_row(Cuda, Index, emc::loops::PeakOfPlane);
template void for_each_row(Cuda, Index, emc::loops::Wrap);
template double sum_over(Cuda, Index, emc::loops::CountSupport);
template double sum_over(Cuda, Index, emc::loops::ModulusError);

}  // namespace ff
