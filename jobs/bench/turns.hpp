// A job of many ranks on one device, for measuring their shares.
#pragma once

#include <functional>

#include "comm/communicator.hpp"

namespace ff {

/// Calls `work` for each of `ranks` ranks. They are threads, of which one runs at a time, until it
/// must wait for the others. Their collectives give the true results, and take no time on their
/// clocks. They can neither call Communicator::exchange nor write parallel files.
void take_turns(int ranks, Device device, const std::function<void(const Communicator&)>& work);

}  // namespace ff
