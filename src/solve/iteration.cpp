#include "src/solve/iteration.hpp"

#include <chrono>

#include "kernels/core/device.hpp"

namespace ff {

History iterate(IterativeMethod& method, Device device, Index steps,
                const std::function<void(const History&)>& after_step) {
  History history;
  synchronize(device);
  const auto start = std::chrono::steady_clock::now();
  for (Index step = 0; step < steps && !method.converged(); ++step) {
    history.residuals.push_back(method.step());
    synchronize(device);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    history.seconds.push_back(elapsed.count());
    after_step(history);
  }
  return history;
}

}  // namespace ff
