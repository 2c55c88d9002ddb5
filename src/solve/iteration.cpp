#include "src/solve/iteration.hpp"

#include "comm/time_account.hpp"
#include "kernels/core/device.hpp"

namespace ff {

void write_history(DatasetWriter& file, const History& history, const std::string& residual) {
  const Shape shape{std::ssize(history.residuals)};
  file.write_table("/history/" + residual, shape, history.residuals, {{"axes", "iteration"}});
  file.write_table("/history/seconds", shape, history.seconds,
                   {{"axes", "iteration"}, {"units", "s"}});
}

void iterate(IterativeMethod& method, Device device, Index steps, History& history,
             const std::function<bool()>& ends) {
  synchronize(device);
  const double start = steady_seconds() - (history.seconds.empty() ? 0 : history.seconds.back());
  while (std::ssize(history.residuals) < steps && !method.converged()) {
    history.residuals.push_back(method.step());
    synchronize(device);
    history.seconds.push_back(steady_seconds() - start);
    if (ends()) return;
  }
}

History iterate(IterativeMethod& method, Device device, Index steps) {
  History history;
  iterate(method, device, steps, history, [] { return false; });
  return history;
}

}  // namespace ff
