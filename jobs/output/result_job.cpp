#include "jobs/output/result_job.hpp"

#include "jobs/output/checkpoints.hpp"
#include "jobs/output/hdf5_sink.hpp"

namespace ff::jobs {

void ResultJob::prepare(Context& context) {
  context.dry_run = output_.dry_run;
  if (output_.plan_ranks) {
    if (!output_.dry_run || context.ranks.size() > 1)
      throw InputError(
          "--plan-ranks only plans, in one process.\nGive it with --dry-run, and without mpirun or "
          "srun.");
    context.planned_ranks = static_cast<int>(*output_.plan_ranks);
  }
  if (is_resumable()) context.checkpoint_file->open(output_, extent());
}

void ResultJob::check_result_name(const Context& context) const {
  const io::PendingFile result(output_.output, job_tag(context.ranks));
  if (context.ranks.rank() == 0)
    result.check(output_.overwrite || context.checkpoint_file->resumes());
  context.ranks.barrier();
}

void ResultJob::write(const Context& context, const MainArray& main, const Compute& compute,
                      const Describe& describe, const std::function<void()>& check) const {
  Outputs outputs(context, output_, main);
  if (check) check();
  if (output_.dry_run) return;
  Hdf5Sink sink(context, outputs);
  compute(sink);
  sink.close(describe);
}

}  // namespace ff::jobs
