# What the cluster tests share. They take the program as their argument, and exit with 77 to skip.
# shellcheck shell=bash
set -Eeuo pipefail

skip() {
  echo "skipped: $*"
  exit 77
}

fail() {
  echo "FAILED: $*"
  find "$folder" -name '*.log' -exec tail -v -n 40 {} +
  exit 1
}

need() {
  local tool
  for tool in "$@"; do command -v "$tool" >/dev/null || skip "$tool is not installed"; done
}

# Starts the script again with a network and process numbers of its own. So only loopback exists,
# and whatever the test starts or mounts ends with it. The folder is removed from outside, when no
# daemon can write to it any more.
isolate() {
  if [[ -z ${FOURFOLD_ISOLATED:-} ]]; then
    ((EUID == 0)) || skip "it needs root"
    need unshare ip pgrep
    local alone=(unshare --net --pid --mount-proc --kill-child)
    "${alone[@]}" true || skip "this machine allows no namespaces"
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    FOURFOLD_ISOLATED=$folder "${alone[@]}" bash "$0" "$@"
    exit
  fi
  ip link set lo up
  folder=$FOURFOLD_ISOLATED
  trap 'fail "line $LINENO: $BASH_COMMAND"' ERR
  export TMPDIR=$folder OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 \
    OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo CUDA_VISIBLE_DEVICES=
}

# wait_until WHAT COMMAND...
wait_until() {
  local deadline=$((SECONDS + 120))
  until "${@:2}" &>/dev/null; do
    ((SECONDS < deadline)) || fail "it took too long until $1"
    sleep 0.05
  done
}

says() { grep -qF -- "$2" "$1" || fail "$1 does not say: $2"; }
