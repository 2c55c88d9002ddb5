#include "kernels/tomo/row_copy.hpp"

#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, tomo::loops::CopyRows);

}  // namespace ff
