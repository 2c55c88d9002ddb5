#pragma once

#include "jobs/output/outputs.hpp"
#include "src/core/arrays/array_sink.hpp"

namespace ff::jobs {

/// A command that writes a result file.
class ResultJob : public Job {
 public:
  /// Takes up --dry-run, and opens the checkpoint.
  void prepare(Context& context) final;

  [[nodiscard]] bool keeps_checkpoints() const final { return is_resumable() && !output_.dry_run; }

 protected:
  using Compute = std::function<void(ArraySink&)>;
  using Describe = std::function<void(io::ResultFile&)>;

  /// For a job whose plan can take minutes, once its inputs are open: throws InputError now, and
  /// not only in `write`, if the result's name is taken or its folder is closed. Collective.
  void check_result_name(const Context& context) const;

  /// Checks the outputs; a dry run ends there, as does a job that is done already. Then `compute`
  /// fills the main array, `describe` adds the other datasets, and the preview and the exports
  /// follow. `check` may refuse further files before any work. Collective.
  void write(const Context& context, const MainArray& main, const Compute& compute,
             const Describe& describe, const std::function<void()>& check = {}) const;

  [[nodiscard]] virtual bool is_resumable() const { return false; }

  /// How far a job goes, if a later run can extend it: its count of iterations, say.
  [[nodiscard]] virtual Index extent() const { return 0; }

  OutputSettings output_;
};

}  // namespace ff::jobs
