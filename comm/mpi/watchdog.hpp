// Ends a job whose ranks wait for one that has died, stalled or been cut off. MPI and NCCL would
// wait for ever.
#pragma once

namespace ff {

/// From now on, a Waiting that lasts longer ends this process with a message and exit code 1.
void start_watchdog(double timeout_seconds, int rank);

}  // namespace ff
