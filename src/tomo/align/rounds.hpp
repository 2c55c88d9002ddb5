// The rounds of an alignment: reading the views, a first guess, and matching from coarse bins to
// fine.
#pragma once

#include "src/core/memory_plan.hpp"
#include "src/tomo/align/align.hpp"
#include "src/tomo/align/binned_views.hpp"

namespace ff::tomo {

/// What `match_views` holds on one of that many ranks.
RankPlan rank_plan(const Run& run, const AlignPlan& plan, int ranks, int rank);

/// The shifts from the plan's own centre, and their history. Collective.
Alignment match_views(const Run& run, const AlignPlan& plan);

}  // namespace ff::tomo
