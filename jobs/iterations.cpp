#include "jobs/iterations.hpp"

#include <cmath>

namespace ff::jobs {

History run_iterations(const Context& context, IterativeMethod& method, const std::string& name,
                       Index steps, double unit) {
  History history;
  {
    Progress progress(context.console, name);
    history = iterate(method, context.device(), steps, [&](const History& so_far) {
      if (!std::isfinite(so_far.residuals.back())) {
        throw std::runtime_error(
            fmt::format("{} diverged in step {}.", name, so_far.residuals.size()));
      }
      progress.update(static_cast<double>(so_far.residuals.size()) / static_cast<double>(steps));
    });
  }
  for (double& residual : history.residuals) residual *= unit;
  if (history.residuals.empty()) {
    context.console.note("{}: the start already fits the data", name);
  } else {
    context.console.note(
        "{}: {} step(s) in {}; residual before the first {:.4g}, before the last {:.4g}", name,
        history.residuals.size(), describe_seconds(history.seconds.back()),
        history.residuals.front(), history.residuals.back());
  }
  return history;
}

void write_history(io::ResultFile& file, const History& history, const std::string& residual) {
  const Shape shape{std::ssize(history.residuals)};
  file.write_table("/history/" + residual, shape, history.residuals, {{"axes", "iteration"}});
  file.write_table("/history/seconds", shape, history.seconds,
                   {{"axes", "iteration"}, {"units", "s"}});
}

}  // namespace ff::jobs
