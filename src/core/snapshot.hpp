// A State in memory.
#pragma once

#include <functional>

#include "src/core/state.hpp"

namespace ff {

/// All that a `visit` names, as bytes. Its arrays must be whole on every rank.
std::string take_snapshot(const std::function<void(State&)>& visit);

/// The visit must name the same things in the same order.
void restore_snapshot(const std::string& snapshot, const std::function<void(State&)>& visit);

}  // namespace ff
