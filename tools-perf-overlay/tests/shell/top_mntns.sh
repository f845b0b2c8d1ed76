#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf top symbols in a mount namespace (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/top.sh
. "$(dirname "$0")/lib/top.sh"

cg_init
perf check feature -q libelf || cg_skip "needs libelf"
unshare -m true || cg_skip "no mount namespaces"
cg_mk job
mkdir "${CG_TMP}/bin"

# contain NAME SCRIPT [PROGRAM]: in SCRIPT, $0 is a copy of perf, or of PROGRAM,
# that the host cannot see.
contain() {
	exec unshare -m bash -c 'mount -t tmpfs none "${0%/*}" && cp "$1" "$0" && eval "$2"' \
		"${CG_TMP}/bin/$1" "$(command -v "${3:-perf}")" "$2"
}

enter() {
	echo 0 > "${CG_MNT}/${CG_ROOT}/job/cgroup.procs"
}

wait_for_comm() {
	until [ "$(cat "/proc/$1/comm")" = "$2" ]; do
		sleep 0.05
	done
}

# The host has another program at the same path.
cp "$(command -v sleep)" "${CG_TMP}/bin/early"
(enter && contain early 'exec "$0" test -w thloop 600 1') &
wait_for_comm $! early

# And so has another container.
(enter && contain early 'exec "$0" -c "while ((SECONDS < 600)); do :; done"' bash) &
wait_for_comm $! early

# perf top first sees this one in the host's namespace.
mkfifo "${CG_TMP}/go"
(enter && read -r < "${CG_TMP}/go" && contain late 'exec "$0" test -w thloop 600 1') &

top_start -e cpu-clock:u -s comm,sym --num-thread-synthesize 2
cg_check "running before perf top" top_shows '% +early +\[\.\] test_loop'
cg_check "another program at that path" top_shows '% +early +\[\.\] execute_command'
echo > "${CG_TMP}/go"
cg_check "entered its namespace later" top_shows '% +late +\[\.\] test_loop'
top_stop

cg_done
