// Ends a job whose ranks wait for one that has died, stalled or been cut off. MPI and NCCL would
// wait for ever.
#pragma once

namespace ff {

/// Starts a thread that ends this process, with a message and exit code 1, once a Waiting has
/// lasted longer than the timeout.
void start_watchdog(double timeout_seconds, int rank);

}  // namespace ff
