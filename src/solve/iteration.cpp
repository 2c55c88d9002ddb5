#include "src/solve/iteration.hpp"

#include "comm/time_account.hpp"
#include "kernels/core/device.hpp"

namespace ff {

void iterate(IterativeMethod& method, Device device, Index steps, History& history,
             const std::function<void()>& after_step) {
  synchronize(device);
  const double start = steady_seconds() - (history.seconds.empty() ? 0 : history.seconds.back());
  while (std::ssize(history.residuals) < steps && !method.converged()) {
    history.residuals.push_back(method.step());
    synchronize(device);
    history.seconds.push_back(steady_seconds() - start);
    after_step();
  }
}

History iterate(IterativeMethod& method, Device device, Index steps) {
  History history;
  iterate(method, device, steps, history, [] {});
  return history;
}

}  // namespace ff
