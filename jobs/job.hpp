#pragma once

#include <memory>

#include "comm/mpi/binding.hpp"
#include "jobs/cli/console.hpp"
#include "jobs/options.hpp"

namespace ff::jobs {

class Checkpoints;
class HostPlan;

/// Where a job runs.
struct Context {
  Communicator world;
  Binding binding;
  Console console;

  /// The job file that repeats this run, with the settings as they are at the time of the call.
  std::function<std::string()> job_text{};

  std::optional<Index> memory_limit{};  ///< in bytes, for each rank
  Checkpoints* checkpoints = nullptr;   ///< while a job runs
  HostPlan* host = nullptr;             ///< likewise

  [[nodiscard]] Device device() const { return binding.device; }
};

/// One command. It holds its settings, and stores there what it infers, so that they are recorded.
class Job {
 public:
  virtual ~Job() = default;
  virtual void declare(Options& options) = 0;
  virtual void run(const Context& context) = 0;

  /// With the settings as they are parsed: whether `run` opens the checkpoints.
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
