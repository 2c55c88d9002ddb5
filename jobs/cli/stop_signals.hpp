// What the signals USR1, TERM and INT do: a job that keeps checkpoints saves one, and stops.
#pragma once

namespace ff::jobs {

/// From now on they are only noted, so that one which comes while the program starts or ends is
/// neither lost nor changes the exit code. A second INT ends the process at once.
void catch_stop_signals();

/// For a command that keeps no checkpoint: TERM and INT end the process, also if they have come.
void end_on_term_or_interrupt();

/// Whether the first INT is noted, or ends the process.
void save_on_interrupt(bool saves);

/// Whether this rank has had one of them.
bool asked_to_stop();

}  // namespace ff::jobs
