#include "src/holo/fit/fit.hpp"

#include "kernels/holo/pixels.hpp"
#include "src/holo/fit/gerchberg_saxton.hpp"
#include "src/holo/fit/hogel_projections.hpp"
#include "src/holo/fit/optimiser.hpp"

namespace ff::holo {

Aim aim_of(const Plan& plan) {
  const Loss loss = plan.settings.fit.loss.value_or(Loss::views);
  const std::vector<double> depths = plan.depths.empty() ? std::vector{0.0} : plan.depths;
  return {loss != Loss::focus, loss == Loss::views ? std::vector<double>() : depths,
          plan.settings.coding.aperture.value_or(1)};
}

Objective objective_of(const Run& run, const Plan& plan, const ViewSamples& views) {
  const auto target = [&](Index channel, Index plane) {
    const Rays rays = views.rays(channel);
    return plan.fitted(plan.settings.optics.is_focal_stack() ? rays.of_view(plane) : rays);
  };
  return {plan.optics, aim_of(plan), target, plan.share, run.ranks, run.device()};
}

History fit_fields(const Run& run, const Plan& plan, const ViewSamples& views,
                   const View<Complex>& fields, const Show& show) {
  const Encoding encoding = plan.settings.coding.encoding.value_or(Encoding::optimized);
  const Index steps = plan.settings.fit.iterations.value_or(0);
  const auto iterate = [&](IterativeMethod& method) {
    return run_iterations(run, method, method_of(encoding).fit_name, steps, show, fitting_section);
  };
  if (plan.optics.mode == Mode::openholo) {
    Synthesis synthesis(plan.optics, run.device());
    HogelProjections method(synthesis, views, plan.share, fields, run.ranks);
    return iterate(method);
  }
  Objective objective = objective_of(run, plan, views);
  History history;
  if (encoding == Encoding::optimized) {
    Optimiser method(objective, plan.modulator, plan.share, {steps, plan.settings.seed}, fields,
                     run.ranks);
    history = iterate(method);
    method.quantise();
  } else {
    GerchbergSaxton method(objective, fields, run.ranks);
    history = iterate(method);
    keep_phase(fields, 1, fields);
  }
  objective.light(fields);
  return history;
}

Index fit_bytes(const Plan& plan, const Share& share, Device device) {
  if (plan.optics.mode == Mode::openholo)
    return Synthesis::bytes(plan.optics) +
           share.channels().size() * element_count(plan.optics.plane()) * Index{sizeof(Complex)};
  return Objective::bytes(plan.optics, aim_of(plan), share, device) +
         (plan.is_optimized() ? Optimiser::bytes(plan.optics, share) : 0);
}

}  // namespace ff::holo
