// What the signals USR1, TERM and INT do: a job that keeps checkpoints saves one, and stops.
#pragma once

namespace ff::jobs {

/// Makes these signals only set a flag, so that one which comes while the program starts or ends is
/// neither lost nor changes the exit code. A second INT ends the process at once.
void catch_stop_signals();

/// For a command that keeps no checkpoint: makes TERM and INT end the process, even if they came
/// earlier.
void end_on_term_or_interrupt();

/// Sets whether the first INT only sets the flag, or ends the process.
void save_on_interrupt(bool saves);

/// Whether this rank has received one of the signals.
bool asked_to_stop();

}  // namespace ff::jobs
