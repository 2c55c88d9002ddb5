// Saving a job's state at intervals and on a signal, and going on from it.
#pragma once

#include <list>

#include "jobs/job.hpp"
#include "jobs/job_identity.hpp"
#include "jobs/outputs.hpp"
#include "src/io/checkpoint_file.hpp"
#include "src/io/lock_file.hpp"

namespace ff::jobs {

/// All ranks throw this together, once the checkpoint is whole.
struct Stopped : std::exception {};

struct CheckpointSettings {
  bool resume = false;
  double interval = 600;  ///< in seconds

  void declare(Options& options);
};

/// A job's state is made of named sections, each of which is kept while its work goes on. All calls
/// are collective, and do nothing for a job that has not called `open`.
class Checkpoints {
 public:
  using Visit = std::function<void(State&)>;

  /// The section is saved with every checkpoint while this lives.
  using Kept = std::shared_ptr<void>;

  Checkpoints(const Context& context, CheckpointSettings settings, std::string command,
              const Options& options);
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;
  ~Checkpoints();

  /// With --resume, opens the checkpoint of that result if there is one. Throws InputError while
  /// another job works on it.
  void open(const OutputSettings& outputs);

  /// What `find` gave in the first run. Another back end might round it otherwise.
  double inferred(const std::string& name, const std::function<double()>& find);
  [[nodiscard]] bool has_inferred(const std::string& name) const {
    return holds("inferred " + name);
  }

  /// Notes a file that this job writes. Returns whether the stopped run did so too, and so whether
  /// it may be replaced. Only rank 0 needs to call this.
  bool claim(const io::Path& file);

  /// Once the settings are complete and all inputs are open. Throws InputError where the checkpoint
  /// is another job's.
  void begin();

  [[nodiscard]] bool resumes() const { return settings_.resume; }
  [[nodiscard]] bool exists() const { return exists_; }
  [[nodiscard]] bool holds(const std::string& section) const;

  /// First restores the section, if the checkpoint holds it.
  [[nodiscard]] Kept keep(const std::string& section, Visit visit);

  /// Between two pieces of work, when every kept section is consistent. Saves them if that is due,
  /// and throws Stopped after a signal.
  void poll();

  /// Once the result has its name. Removes the checkpoint, or for a job that can be extended saves
  /// a last one.
  void finish();

  /// Where the finished parts of the result lie, once a checkpoint counts on them.
  [[nodiscard]] io::Path parts_path() const { return path_.string() + ".parts"; }
  static constexpr const char* parts_section = "parts";

  [[noreturn]] void refuse_damage(const std::string& finding) const {
    earlier_->refuse_damage(finding);
  }

  bool extensible = false;

 private:
  /// Returns what went wrong, if anything.
  std::optional<std::string> save();
  [[nodiscard]] std::string earlier_text(const std::string& name);

  const Context& context_;
  CheckpointSettings settings_;
  std::string command_;
  const Options& options_;
  io::Path output_;
  io::Path path_;                     ///< empty until `open`
  std::optional<io::LockFile> lock_;  ///< on rank 0
  io::Path locked_;                   ///< its file, once the job has it
  std::optional<io::CheckpointReader> earlier_;
  std::optional<JobIdentity> identity_;
  std::map<std::string, double> inferred_;
  std::set<std::string> claims_;  ///< relative to the checkpoint's folder
  std::list<std::pair<std::string, Visit>> sections_;
  double last_saved_ = 0;
  bool exists_ = false;
};

}  // namespace ff::jobs
