// What the optics are and imply, in words.
#pragma once

#include "src/core/log.hpp"
#include "src/holo/optics.hpp"

namespace ff::holo {

void report_optics(const Log& log, const Optics& optics);

/// `phase_distance` is the default distance if the modulator is phase-only, and else 0.
/// `whole_grid` says that the views are all that were stored.
void warn_of_optics(const Log& log, const Optics& optics, double phase_distance, bool whole_grid);

}  // namespace ff::holo
