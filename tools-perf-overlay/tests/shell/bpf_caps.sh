#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# BPF modes name the capability that they lack

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")"/lib/cgroup.sh

perf check feature -q bpf_skeletons || cg_skip "needs BPF skeletons"
command -v setpriv > /dev/null || cg_skip "needs setpriv"
cg_init

# lacks CAPS TEXT ARGS...: run perf without those capabilities.
lacks() {
	cg_check_not "perf ${*:3}" setpriv --bounding-set "-sys_admin,$1" \
		timeout 60 perf "${@:3}" 2> "${CG_TMP}/err"
	cg_check "names $2" grep -q "lacks $2 for" "${CG_TMP}/err"
	cg_check_not "does not blame the limit" grep -q MEMLOCK "${CG_TMP}/err"
}

lacks -bpf,-perfmon "CAP_BPF and CAP_PERFMON" stat -a --bpf-counters -e cs true
lacks -perfmon CAP_PERFMON stat -a --bpf-counters -e cs --for-each-cgroup "${CG_ROOT}" true
lacks -bpf CAP_BPF record -o "${CG_TMP}/data" --off-cpu true
if perf check feature -q libtraceevent; then
	lacks -bpf CAP_BPF lock contention -ab true
	lacks -bpf CAP_BPF trace -as --bpf-summary true
	lacks -bpf CAP_BPF kwork top -b
	lacks -bpf CAP_BPF kwork report -b
	lacks -bpf CAP_BPF ftrace latency -b -T schedule true
fi
cg_done
