#include "src/solve/checkpointed_method.hpp"

#include <cmath>

namespace ff {

CheckpointedMethod::CheckpointedMethod(const Run& run, IterativeMethod& method,
                                       const std::string& section)
    : run_(run), method_(method), kept_(run.checkpoints->keep(section, [this](State& state) {
        history.visit(state);
        method_.visit(state);
      })) {
  if (history.residuals.empty()) return;
  run.log.note("{} step(s) are done already", history.residuals.size());
  if (method_.restart_if_stale())
    run.log.note(
        "the equations have changed since then, so the method restarts from the stored solution");
}

void CheckpointedMethod::run_to(Index steps, const std::function<void()>& after_step,
                                const Show& show) {
  iterate(method_, run_.device(), steps, history, [&] {
    after_step();
    run_.checkpoints->poll();
    return run_.follower && run_.follower(std::ssize(history.residuals), show);
  });
}

History run_iterations(const Run& run, IterativeMethod& method, const std::string& name,
                       Index steps, const Show& show, const std::string& part, double unit) {
  CheckpointedMethod kept(run, method, part);
  {
    const std::vector<double>& residuals = kept.history.residuals;
    const Index first = std::ssize(residuals);
    Progress progress(run.log, name);
    kept.run_to(
        steps,
        [&] {
          if (!std::isfinite(residuals.back()))
            throw std::runtime_error(
                fmt::format("{} diverged in step {}.", name, residuals.size()));
          progress.update(static_cast<double>(std::ssize(residuals) - first) /
                          static_cast<double>(steps - first));
        },
        show);
  }
  History history = kept.history;
  for (double& residual : history.residuals) residual *= unit;
  if (history.residuals.empty()) {
    run.log.note("{}: the start already fits the data", name);
  } else {
    run.log.note("{}: {} step(s) in {}; residual before the first {:.4g}, before the last {:.4g}",
                 name, history.residuals.size(), describe_seconds(history.seconds.back()),
                 history.residuals.front(), history.residuals.back());
  }
  return history;
}

}  // namespace ff
