// Ranks that need the same chunks divide their unpacking, and pass each other their parts.
#pragma once

#include "comm/communicator.hpp"
#include "src/core/arrays/chunk_store.hpp"

namespace ff {

/// Fills every chunk of this rank's store that another rank's has too. Collective.
void share_chunks(const Communicator& ranks, ChunkStore& store);

}  // namespace ff
