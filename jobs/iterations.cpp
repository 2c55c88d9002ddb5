#include "jobs/iterations.hpp"

#include <cmath>

namespace ff::jobs {

KeptMethod::KeptMethod(const Context& context, IterativeMethod& method, const std::string& section)
    : context_(context),
      method_(method),
      kept_(context.checkpoints->keep(section, [this](State& state) {
        history.visit(state);
        method_.visit(state);
      })) {
  if (!history.residuals.empty())
    context.console.note("{} step(s) are done already", history.residuals.size());
}

void KeptMethod::run(Index steps, const std::function<void()>& after_step) {
  iterate(method_, context_.device(), steps, history, [&] {
    after_step();
    context_.checkpoints->poll();
  });
}

History run_iterations(const Context& context, IterativeMethod& method, const std::string& name,
                       Index steps, const std::string& part, double unit) {
  KeptMethod kept(context, method, part);
  {
    const std::vector<double>& residuals = kept.history.residuals;
    const Index first = std::ssize(residuals);
    Progress progress(context.console, name);
    kept.run(steps, [&] {
      if (!std::isfinite(residuals.back()))
        throw std::runtime_error(fmt::format("{} diverged in step {}.", name, residuals.size()));
      progress.update(static_cast<double>(std::ssize(residuals) - first) /
                      static_cast<double>(steps - first));
    });
  }
  History history = kept.history;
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
