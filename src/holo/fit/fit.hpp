// Fits a plan's fields to a phase-only modulator.
#pragma once

#include "src/holo/fit/objective.hpp"
#include "src/holo/plan.hpp"
#include "src/solve/checkpointed_method.hpp"
#include "src/solve/iteration.hpp"

namespace ff::holo {

Aim aim_of(const Plan& plan);

/// The objective of the plan's fit, in the physical mode. Collective.
Objective objective_of(const Run& run, const Plan& plan, const ViewSamples& views);

/// Gerchberg-Saxton starts from this rank's fields [plane, y, x]; the optimiser overwrites them.
/// Collective.
History fit_fields(const Run& run, const Plan& plan, const ViewSamples& views,
                   const View<Complex>& fields, const Show& show);

/// Its device memory beside the fields and the views.
Index fit_bytes(const Plan& plan, const Share& share, Device device);

}  // namespace ff::holo
