// One rank of a job that is too large to play in turns, for measuring its share.
#pragma once

#include "comm/communicator.hpp"
#include "comm/link_model.hpp"

namespace ff {

/// A group whose other members give only zeros. Collectives take no time. Messages arrive no sooner
/// than the link could carry them, and `waited` gains the seconds that this costs.
Communicator among_absent_ranks(int rank, int size, Link link, double& waited);

}  // namespace ff
