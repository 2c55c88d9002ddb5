#include "src/solve/subsets.hpp"

#include "src/core/run.hpp"

namespace ff {

void adjoint_of_all(const Subsets& subsets, const View<const float>& y, const View<float>& x,
                    const View<float>& spare) {
  for (const Subset& subset : subsets) {
    const bool is_first = &subset == subsets.data();
    subset.op->adjoint(y.part(subset.items), is_first ? x : spare);
    if (!is_first) axpby(1, spare, 1, x);
  }
}

bool Momentum::turn_off() {
  if (is_on_) Run::current().log.note("the misfit has risen, so the rest goes without momentum");
  return std::exchange(is_on_, false);
}

}  // namespace ff
