#!/usr/bin/env bash
# Lets a small disk of its own fill up under a job that has a checkpoint and an earlier result.
# shellcheck source=tests/cluster/common.sh
source "$(dirname "$0")/common.sh"
isolate "$@"
fourfold=$1
cd "$folder"
mkdir disk
mount -t tmpfs -o size=4m tmpfs disk || skip "this machine allows no mounts"

"$fourfold" tomo simulate --shape 8,96,96 --views 96 -o scan.h5 --quiet
job=("$fourfold" tomo recon scan.h5 --method cgls --iterations 200 --no-preview --overwrite -o disk/out.h5)
ranks=(timeout 120 mpirun --oversubscribe -n 2)
# shellcheck disable=SC2016 # each rank's shell expands these
told_to_stop=(env --block-signal=USR1 bash -c 'kill -USR1 $$; exec "$@"' rank)

# expect EXIT_CODE TEXT COMMAND...
expect() {
  local status=0
  "${@:3}" &>run.log || status=$?
  ((status == $1)) || fail "${*:3} gave $status"
  says run.log "$2"
}

fill_all_but() {
  head -c "$1" /dev/zero >disk/spare
  cat /dev/zero >>disk/filler 2>/dev/null || true
  rm disk/spare
}

nothing_is_harmed() {
  cmp earlier/out.h5 disk/out.h5 || fail "the earlier result has changed"
  cmp earlier/out.h5.checkpoint disk/out.h5.checkpoint || fail "the checkpoint has changed"
}

expect 0 wrote "${ranks[@]}" "${job[@]}" --export unbroken.npy
expect 75 "stopped on a signal" "${ranks[@]}" "${told_to_stop[@]}" "${job[@]}"
cp -r disk earlier
job+=(--resume)

# There is room for the result, but not for a checkpoint.
fill_all_but 400000
expect 2 "No space left" "${ranks[@]}" "${told_to_stop[@]}" "${job[@]}"
nothing_is_harmed

# The rest goes while the job runs.
"${ranks[@]}" "${job[@]}" &>filling.log &
wait_until "the job computes" grep -q "done already" filling.log
pkill -STOP -x fourfold
fill_all_but 0
pkill -CONT -x fourfold
! wait $! || fail "the job claims a result on a full disk"
says filling.log "fourfold: error: cannot write"
nothing_is_harmed

expect 2 "free" "${ranks[@]}" "${job[@]}"
nothing_is_harmed

# A job outlives checkpoints that fail.
rm disk/filler
fill_all_but 400000
expect 0 "the job goes on" "${ranks[@]}" "${job[@]}" --checkpoint-every 0 --export out.npy
says run.log "1 step(s) are done already"
rm disk/filler
cmp unbroken.npy out.npy || fail "the result is not that of the unbroken run"
[[ $(ls disk) == out.h5 ]] || fail "files are left: $(ls disk)"

# An export's disk is looked at before any work.
rm disk/*
fill_all_but 100000
expect 2 "disk/out.npy needs" "$fourfold" tomo recon scan.h5 -o beside.h5 --export disk/out.npy

# Wherever in a result's last pages the disk fills, all ranks end at once.
rm disk/*
simulate=("$fourfold" tomo simulate --shape "2,32,32" --views 8 --no-preview --timeout 60)
"${ranks[@]}" "${simulate[@]}" -o whole.h5 --quiet
pages=$((($(stat -c %s whole.h5) + 4095) / 4096))
for missing in 1 2 3; do
  fill_all_but $(((pages - missing) * 4096))
  expect 2 "cannot write" "${ranks[@]}" "${simulate[@]}" -o disk/out.h5
  rm disk/filler
  [[ -z $(ls disk) ]] || fail "files are left: $(ls disk)"
done

# A result and its parts lie on the disk that a link leads to, or get there.
"$fourfold" tomo simulate --shape 300,24,24 --views 30 -o tall.h5 --quiet
ln -s disk/tall.h5 link.h5
linked=("$fourfold" tomo recon tall.h5 -o link.h5 --resume --no-preview)
expect 75 "stopped on a signal" "${told_to_stop[@]}" "${linked[@]}"
mv disk/tall.h5.checkpoint.parts link.h5.checkpoint.parts
expect 0 "parts of /volume are finished" "${linked[@]}"
[[ -L link.h5 && $(echo disk/* link*) == "disk/tall.h5 link.h5" ]] || fail "the link was not followed"
echo passed
