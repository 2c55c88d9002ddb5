#!/usr/bin/env bash
# Runs a job on two hosts, which are network namespaces joined by a virtual cable, and cuts that.
# shellcheck source=tests/cluster/common.sh
source "$(dirname "$0")/common.sh"
need nsenter mpirun
isolate "$@"
fourfold=$1
cd "$folder"

# The addresses are those kept for documentation, and exist only inside the test.
near=192.0.2.1
far=192.0.2.2
unshare --net --uts sh -c 'hostname far && touch far.up && exec sleep infinity' &
far_host=$!
wait_until "the far host is up" test -e far.up
on_far() { nsenter --target "$far_host" --net --uts "$@"; }
ip link add name near0 type veth peer name far0 netns "$far_host" || skip "this machine has no veth"
ip address add "$near/24" dev near0
ip link set near0 up
on_far sh -ec "ip link set lo up; ip address add $far/24 dev far0; ip link set far0 up"

# mpirun's stand-in for ssh.
cat >login <<END
#!/bin/sh
shift
exec nsenter --target $far_host --net --uts sh -c "\$*"
END
chmod +x login

on_both() {
  timeout 120 mpirun --host "$near:1,$far:2" --bind-to none --mca plm_rsh_agent "$PWD/login" \
    --mca btl self,vader,tcp --mca btl_tcp_if_include "$near/24" --mca oob_tcp_if_include "$near/24" \
    --mca mpi_yield_when_idle 1 -x CUDA_VISIBLE_DEVICES -x OMP_NUM_THREADS=1 "$fourfold" "$@"
}

"$fourfold" tomo simulate --shape 8,96,96 --views 96 -o scan.h5 --quiet
job=(tomo recon scan.h5 --method sirt --iterations 400 --no-preview)
on_both "${job[@]}" -o unbroken.h5 --export unbroken.npy &>unbroken.log || fail "the job failed"
says unbroken.log "rank 0 on $(hostname)"
says unbroken.log "rank 2 on far"

job+=(-o out.h5 --export out.npy --resume)
on_both "${job[@]}" --checkpoint-every 0 --timeout 3 &>cut.log &
wait_until "there is a checkpoint" test -e out.h5.checkpoint
ip link set near0 down
no_rank_is_left() { ! pgrep -x --runstates R,S,D fourfold; }
wait_until "the ranks on both hosts have ended" no_rank_is_left
says cut.log "has died, stalled or been cut off"
[[ ! -e out.h5 ]] || fail "the cut job left a result"

# mpirun itself waits for its daemon on the far host.
ip link set near0 up
status=0
wait $! || status=$?
((status == 1)) || fail "with the link cut, mpirun gave $status"
on_both "${job[@]}" &>resumed.log || fail "the resumed job failed"
says resumed.log "step(s) are done already"
cmp unbroken.npy out.npy || fail "the result is not that of the unbroken run"
echo passed
