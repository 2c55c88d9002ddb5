#!/usr/bin/env bash
# Runs the batch scripts, and some mistaken launches, on a one-node SLURM that it starts itself.
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/cluster/common.sh
source "$here/common.sh"
PATH=$PATH:/usr/sbin
need slurmctld slurmd sbatch munged mungekey cc
isolate "$@"
export FOURFOLD=$1
unset "${!SLURM_@}" "${!SBATCH_@}"

start_slurm() {
  local host
  host=$(hostname -s)
  ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, SLURM's name look-ups fail
  # PMIx makes a folder for each step in TmpFS, and fails on one that an interrupted test left.
  mkdir state spool steps
  mungekey -c -k "$PWD/key"
  munged -F -f --key-file="$PWD/key" --socket="$PWD/socket" --pid-file="$PWD/munged.pid" \
    --seed-file="$PWD/seed" &>munged.out &
  # The pretend GPUs are devices that hold nothing.
  printf 'Name=gpu File=%s\n' /dev/null /dev/zero >gres.conf
  export SLURM_CONF=$PWD/slurm.conf
  cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
SlurmdUser=root
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket=$PWD/socket,cred_expire=10
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
TmpFS=$PWD/steps
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ReturnToService=2
KillWait=5
MailProg=$(type -P true)
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=16 RealMemory=4000 Gres=gpu:2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
PartitionName=test Nodes=ALL Default=YES State=UP GraceTime=60
PartitionName=urgent Nodes=ALL State=UP PriorityTier=2
END
  wait_until "munge listens" test -S socket
  slurmctld -D &>slurmctld.log &
  slurmd -D &>slurmd.log &
  wait_until "the node is idle" node_is_idle
}

node_is_idle() { [[ $(sinfo -h -o %T) == idle ]]; }
queue_is_empty() { [[ -z $(squeue -h) ]]; }
said_times() { [[ $(grep -cF -- "$3" "$1") == "$2" ]]; }

# The ranks are held, so that the test does not depend on their speed. SLURM sends CONT before USR1.
stop_by() {
  local stop=$1
  wait_until "run $stop starts" said_times long.log "$stop" "rank 1 on"
  pkill -STOP -x fourfold
  "${@:2}"
  wait_until "run $stop is requeued" said_times long.log "$stop" "goes back into the queue"
}

signal_by_hand() {
  scancel --signal=USR1 "$1"
  pkill -CONT -x fourfold
}

a_job_survives_two_stops() {
  local job
  mpirun --oversubscribe -n 2 "$FOURFOLD" run "$job_file" -o unbroken.h5 --export unbroken.npy
  job=$(sbatch --parsable -n 2 -t 60 -o long.log fourfold.sbatch "$job_file" --export "$odd.npy")
  # SLURM's own signal comes once the limit is near.
  stop_by 1 scontrol update "JobId=$job" TimeLimit=5
  scontrol update "JobId=$job" TimeLimit=60
  [[ ! -e "$odd out.h5" && -e "$odd out.h5.checkpoint" ]] || fail "the stop left the wrong files"
  stop_by 2 signal_by_hand "$job"
  wait_until "the job ends" queue_is_empty
  [[ $(scontrol show job "$job") == *JobState=COMPLETED*Restarts=2* ]] || fail "the job did not complete"
  said_times long.log 2 "resuming from" || fail "the job did not resume twice"
  cmp unbroken.npy "$odd.npy" || fail "the result is not that of the unbroken run"
  [[ ! -e "$odd out.h5.checkpoint" ]] || fail "the checkpoint is still there"
}

# A rank that releases its GPU may end well after the first, when srun has sent it TERM.
delay_rank_1() {
  cc -shared -fPIC -o "$folder/late.so" -x c - <<'END'
#include <stdlib.h>
#include <unistd.h>
__attribute__((destructor)) static void linger(void) {
  if (getenv("SLURM_PROCID")[0] != '1') return;
  for (int nap = 0; nap < 10; ++nap) usleep(100000);
}
END
  printf '#!/bin/sh\nLD_PRELOAD=%s exec %s "$@"\n' "$folder/late.so" "$FOURFOLD" >"$folder/late"
  chmod +x "$folder/late"
}

pre_empt() { sbatch --wait --partition=urgent --exclusive -o urgent.log --wrap true; }

interrupt() {
  scancel --signal=INT "$1"
  pkill -CONT -x fourfold
}

a_job_with_a_late_rank_survives_pre_emption() {
  local job
  rm long.log
  delay_rank_1
  job=$(FOURFOLD=$folder/late sbatch --parsable -n 2 -t 60 -o long.log fourfold.sbatch "$job_file" \
    -o late.h5 --export late.npy)
  stop_by 1 pre_empt
  stop_by 2 interrupt "$job"
  wait_until "the job ends" queue_is_empty
  [[ $(scontrol show job "$job") == *JobState=COMPLETED*Restarts=2* ]] || fail "the job did not complete"
  said_times long.log 2 "resuming from" || fail "the job did not resume twice"
  cmp unbroken.npy late.npy || fail "the result is not that of the unbroken run"
}

a_cancelled_job_stays_cancelled() {
  local job
  job=$(sbatch --parsable -n 2 -o cancelled.log fourfold.sbatch "$job_file" -o cancelled.h5 \
    --iterations 1000000)
  wait_until "the job runs" grep -q "starts afresh" cancelled.log
  scancel "$job"
  wait_until "the job ends" queue_is_empty
  [[ $(scontrol show job "$job") == *JobState=CANCELLED*Restarts=0* ]] || fail "the job came back"
  [[ -e cancelled.h5.checkpoint ]] || fail "the job saved nothing"
}

an_array_takes_each_scan_once() {
  printf '%s\n' 'command = "tomo recon"' 'export = ["volume.npy"]' >fbp.toml
  cp "$odd scan.h5" ./-second.nxs
  local array=(sbatch --wait --array=1-2 -o array.log scans.sbatch fbp.toml "$odd results")
  "${array[@]}" "$odd scan.h5" -second.nxs || fail "the array failed"
  [[ -s "$odd results/$odd scan.h5" && -s "$odd results/-second.h5" ]] || fail "a result is missing"
  "${array[@]}" "$odd scan.h5" -second.nxs || fail "the array failed the second time"
  said_times array.log 2 "is done already" || fail "finished scans were not skipped"
  [[ -s "$odd scan_volume.npy" && -s -second_volume.npy ]] || fail "an export is missing"
  mkdir other
  "$FOURFOLD" tomo simulate --shape 8,96,96 --views 96 --photons 900 -o other/-second.h5 --quiet
  cp "$odd scan.h5" T_20.5C
  ! "${array[@]}" T_20.5C other/-second.h5 || fail "another scan's result counts as done"
  says array.log "is the result of another job"
  [[ -s "$odd results/T_20.5C.h5" ]] || fail "a name was cut at its dot"
  ! "${array[@]}" a/scan.h5 b/scan.h5 || fail "two scans may share a result"
  says array.log "would both give scan.h5"
}

# launch EXIT_CODE TEXT SBATCH_ARGUMENT...
launch() {
  local status=0
  rm -f launch.log
  sbatch --wait -o launch.log "${@:3}" || status=$?
  ((status == $1)) || fail "sbatch ${*:3} gave $status"
  says launch.log "$2"
}

# shellcheck disable=SC2016 # the batch shell expands $FOURFOLD
mistaken_launches_get_advice() {
  local dry=(fourfold.sbatch "$job_file" --dry-run --overwrite)
  launch 2 "was given GPUs" --gpus-per-node=2 "${dry[@]}"
  launch 0 "rank 1 on" --gpus-per-node=2 "${dry[@]}" --device cpu
  says launch.log "add --ntasks-per-node=2"
  launch 0 "--gpus-per-task can hide" -n 2 --gpus-per-task=1 "${dry[@]}" --device cpu
  launch 2 "missing.toml" -n 2 fourfold.sbatch missing.toml
  FOURFOLD=absent launch 2 "export FOURFOLD" "${dry[@]}"
  launch 2 "Use srun --mpi=pmix" -n 2 --wrap 'srun --mpi=none "$FOURFOLD" info'
  launch 0 "fourfold 0." -n 2 --wrap 'srun --mpi=none "$FOURFOLD" --version'
  launch 0 "wrote task1.h5" -n 2 --wrap \
    'srun --mpi=none sh -c "$FOURFOLD tomo simulate --shape 2,16,16 -o task\$SLURM_PROCID.h5 --independent-tasks"'
  SLURM_MPI_TYPE=none launch 2 "Use srun --mpi=pmix" -n 2 "${dry[@]}"
  launch 0 "ranks: 1" -n 1 --wrap 'srun --mpi=none "$FOURFOLD" info'
  launch 0 "this is one rank" -n 2 --wrap '"$FOURFOLD" info'
  launch 0 "--signal does not reach" -n 2 --wrap 'mpirun --bind-to none "$FOURFOLD" info'
  launch 0 "repeat --cpus-per-task=4" -c 4 --wrap 'taskset -c 0 srun --mpi=pmix taskset -c 0 "$FOURFOLD" info'
}

cd "$folder"
start_slurm
# shellcheck disable=SC2016 # it must stay text
odd='it'\''s "an" $(odd) name'
mkdir "$odd"
cd "$odd"
cp "$here"/../../slurm/*.sbatch .
"$FOURFOLD" tomo simulate --shape 8,96,96 --views 96 -o "$odd scan.h5" --quiet
job_file="$odd.toml"
cat >"$job_file" <<END
command = "tomo recon"
data = '''$odd scan.h5'''
output = '''$odd out.h5'''
method = "sirt"
iterations = 600
END
a_job_survives_two_stops
a_job_with_a_late_rank_survives_pre_emption
a_cancelled_job_stays_cancelled
an_array_takes_each_scan_once
mistaken_launches_get_advice
scontrol shutdown
echo passed
