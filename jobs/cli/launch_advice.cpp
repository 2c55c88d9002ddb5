#include "jobs/cli/launch_advice.hpp"

#include <thread>

#include "comm/mpi/binding_faults.hpp"
#include "comm/mpi/launcher.hpp"
#include "jobs/program.hpp"

namespace ff::jobs {
namespace {

void advise_on_slurm(const Context& context) {
  const Log& log = context.log;
  const std::vector<Placement>& ranks = context.placements;
  const Index tasks = launcher_count("SLURM_NTASKS");
  if (started_by_mpirun()) {
    log.note(
        "sbatch --signal does not reach ranks that mpirun starts; fourfold.sbatch stops a job "
        "before its time limit");
  } else if (ranks.size() == 1 && tasks > 1) {
    log.warn(
        "the SLURM job has {} tasks, but this is one rank; start it with srun --mpi=pmix to use "
        "them all",
        tasks);
  }
  if (ranks.size() > 1 && launcher_count("SLURM_GPUS_PER_TASK") > 0) {
    log.warn(
        "--gpus-per-task can hide a node's other GPUs from NCCL, which then fails or slows; ask "
        "for --ntasks-per-node=N --gpus-per-node=N");
  }
  const Index gpus = launcher_count("SLURM_GPUS_ON_NODE");
  const Index here = std::ranges::count(ranks, ranks[0].host, &Placement::host);
  const Index cpus = launcher_count("SLURM_CPUS_PER_TASK");
  if (context.device() == Device::cuda && gpus > here) {
    log.warn("{0} rank(s) run on {1}, where the job has {2} GPUs; add --ntasks-per-node={2}", here,
             ranks[0].host, gpus);
  } else if (context.device() == Device::cpu && ranks[0].threads < cpus &&
             launcher_count("OMP_NUM_THREADS") == 0) {
    log.warn(
        "rank 0 has {0} core(s) of the {1} that the job asked for; repeat --cpus-per-task={1} on "
        "the srun line, or give mpirun --bind-to none",
        ranks[0].threads, cpus);
  }
}

}  // namespace

void report_launch(const Context& context, bool computes) {
  const Run::Scope scope(context);
  const Binding binding{context.device(), context.placements, context.why_no_gpu};
  if (const std::optional<BindingFault> fault = find_fault(context.ranks, binding)) {
    if (fault->bars_work && computes) throw InputError(fault->text);
    context.log.warn("{}", fault->text);
  }
  const std::vector<Placement>& ranks = context.placements;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    context.log.note("rank {} on {}: {}", rank, ranks[rank].host, describe(ranks[rank]));
  }
  if (launcher_count("SLURM_JOB_ID") > 0 && !is_unjoined_task()) advise_on_slurm(context);
  if (context.device() != Device::cpu) return;
  if (!context.why_no_gpu.empty()) {
    context.log.note("no GPU is used: {}", context.why_no_gpu);
  }
  const bool idle_cores = std::thread::hardware_concurrency() > ranks.size() && ranks.size() <= 2;
  if (idle_cores && ranks[0].threads == 1 && started_by_mpirun()) {
    context.log.note(
        "mpirun binds each of 1 or 2 ranks to one core; --bind-to none frees the rest");
  }
}

}  // namespace ff::jobs
