// Saving a job's state at intervals and on a signal, and going on from it.
#pragma once

#include <list>

#include "jobs/job.hpp"
#include "jobs/output/job_identity.hpp"
#include "jobs/output/outputs.hpp"
#include "src/io/files/checkpoint_file.hpp"

namespace ff::jobs {

/// All ranks throw this together, once the checkpoint is whole.
struct Stopped : std::exception {};

struct CheckpointSettings {
  bool resume = false;
  double interval = 600;  ///< in seconds

  void declare(Options& options);
};

/// Keeps the sections in a file beside the result. A job that has not called `open` saves nothing.
/// Calls are collective, unless they are for rank 0.
class Checkpoints final : public Checkpointer {
 public:
  Checkpoints(const Context& context, CheckpointSettings settings, std::string command,
              const Options& options);

  /// With --resume, opens the checkpoint of that result if there is one. Throws InputError while
  /// another job works on it. A job that a later run can extend gives its `extent`, such as a count
  /// of iterations.
  void open(const OutputSettings& outputs, Index extent = 0);

  /// For a job that knows its extent only after `open`. The `adjustable` options may then differ
  /// from the checkpoint's.
  void extend(Index extent, Texts adjustable);

  double inferred(const std::string& name, const std::function<double()>& find) override;
  std::vector<double> inferred_list(const std::string& name, Index count,
                                    const std::function<std::vector<double>()>& find) override;
  [[nodiscard]] bool has_inferred(const std::string& name) const override;

  /// Every job with a result calls this, once the settings are complete and all inputs are open.
  /// Throws InputError if the checkpoint is another job's.
  void begin(const OutputSettings& outputs);

  [[nodiscard]] bool resumes() const { return settings_.resume; }

  /// Whether --resume has found this very job's result.
  [[nodiscard]] bool finished() const { return finished_; }

  /// For rank 0: lets later runs of this job replace that file.
  void claim(const Path& file);

  /// For rank 0: whether an earlier run has claimed it.
  [[nodiscard]] bool claimed(const Path& file) const;

  /// For rank 0: whether the result is that of an earlier run, which this one extends.
  [[nodiscard]] bool extends_result() const;

  /// For rank 0: whether temporary files of this job's outputs can only be a killed run's.
  [[nodiscard]] bool clears_leftovers() const {
    return lock_.keeps_others_out() || settings_.resume;
  }

  /// The job's Signature as text, for the result to record. It is empty except on rank 0.
  [[nodiscard]] std::string signature() const;

  [[nodiscard]] bool holds(const std::string& section) const override;

  [[nodiscard]] CheckpointSection keep(const std::string& section, const Visit& visit) override;

  /// Saves the sections if that is due, and throws Stopped after a signal.
  void poll() override;
  [[nodiscard]] bool would_stop() const override;
  void save_or_warn();

  /// Call it once the result is complete in that file, before it is renamed. Throws InputError if
  /// an input has changed. A job that can be extended saves its last checkpoint.
  void before_naming(const Path& result);

  /// Call it once all outputs have their final names. Removes the checkpoint, unless the job can be
  /// extended.
  void finish() const;

  /// Where the finished parts of the result lie, once a checkpoint counts on them.
  [[nodiscard]] const Path& parts_path() const { return parts_; }
  static constexpr const char* parts_section = "parts";

  [[noreturn]] void refuse_damage(const std::string& finding) const {
    earlier_->refuse_damage(finding);
  }

 private:
  double earlier_inferred(const std::string& name);
  /// Whether rank 0 sees the file. On NFS, other nodes would remember for a while that it was
  /// absent.
  [[nodiscard]] bool is_there(const Path& file) const;
  void read_earlier();
  [[nodiscard]] bool is_of_finished_run() const;
  [[nodiscard]] std::string earlier_text(const std::string& name);
  [[nodiscard]] std::string claim_on(const Path& file) const;
  [[nodiscard]] bool has_made_result(const OutputSettings& outputs) const;
  void clear_leftovers() const;

  /// Returns what went wrong, if anything.
  std::optional<std::string> save();

  const Context& context_;
  CheckpointSettings settings_;
  std::string command_;
  const Options& options_;
  ResultLock lock_;
  Path output_;
  Path path_;  ///< empty until `open`, as is the next
  Path parts_;
  Index extent_ = 0;
  Texts adjustable_;
  std::optional<io::CheckpointReader> earlier_;
  bool lost_parts_ = false;          ///< the checkpoint's parts are gone, or have become the result
  std::optional<Signature> result_;  ///< of a result that --resume may find to be this job's
  bool finished_ = false;
  std::optional<JobIdentity> identity_;  ///< on rank 0
  std::map<std::string, double> inferred_;
  std::set<std::string> earlier_claims_;  ///< relative to the checkpoint's folder, as are the next
  std::set<std::string> claims_;
  std::list<std::pair<std::string, Visit>> sections_;
  double last_saved_ = 0;
};

}  // namespace ff::jobs
