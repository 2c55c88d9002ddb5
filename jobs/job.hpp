#pragma once

#include <memory>

#include "jobs/cli/transcript.hpp"
#include "src/core/options.hpp"
#include "src/core/run.hpp"

namespace ff::jobs {

class Checkpoints;

/// The library's Run, with what only the program needs.
struct Context : Run {
  using Run::Run;

  std::string why_no_gpu;  ///< the reason for falling back to the CPU; empty if it was asked for

  /// The job file that repeats this run, with the settings as they are at the time of the call.
  std::function<std::string()> job_text;

  /// The names of those of its settings that the run has chosen itself.
  std::function<Texts()> inferred_options;

  /// What the log has been told.
  std::shared_ptr<Transcript> transcript = std::make_shared<Transcript>();

  Checkpoints* checkpoint_file = nullptr;  ///< the run's `checkpoints`, while a job runs
};

/// One command. It holds its settings, and stores there what it infers, so that they are recorded.
class Job {
 public:
  virtual ~Job() = default;
  virtual void declare(Options& options) = 0;

  /// Is called after the options are parsed, and before `run`.
  virtual void prepare(Context& /*context*/) {}

  virtual void run(const Context& context) = 0;

  /// Whether a signal should make the job save its state. Is asked once the options are parsed.
  [[nodiscard]] virtual bool keeps_checkpoints() const { return false; }
};

struct Command {
  std::string name;  ///< such as "tomo recon"
  std::string summary;
  std::string example;  ///< its arguments
  std::unique_ptr<Job> (*make)();
};

template <class Kind>
std::unique_ptr<Job> make_job() {
  return std::make_unique<Kind>();
}

}  // namespace ff::jobs
