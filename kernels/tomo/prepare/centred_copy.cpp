#include "kernels/tomo/prepare/centred_copy.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::tomo {

void copy_centred(const View<const float>& from, const View<float>& to) {
  ensure(from.extent(0) == to.extent(0), "a centred copy keeps the slices");
  for_each(to.device(), to.size(),
           loops::CopyCentred{from.data(), from.extent(1), from.extent(2), to.extent(1),
                              to.extent(2), to.data()});
}

}  // namespace ff::tomo
