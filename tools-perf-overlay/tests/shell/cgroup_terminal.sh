#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tables of cgroups fit a terminal (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/lock.sh
. "$(dirname "$0")/lib/lock.sh"

cg_init
lock_init
command -v script > /dev/null || cg_skip "needs script(1)"
cd "${CG_TMP}" || exit 1
unset COLUMNS PERF_PAGER

pod=kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod7c1e4b52_1111_2222_3333_44445555
zeros=$(printf %052d 0)
web=${pod}6666.slice/cri-containerd-6b95a5eb649c${zeros}.scope
db=${pod}7777.slice/cri-containerd-a1b2c3d4e5f6${zeros}.scope
wide=$(printf '\xe6\x97\xa5%.0s' {1..50})
cg_mk "${web}" "${db}" "${wide}"
workload=("${contend[@]}" pipe 0.2)
for cg in "${web}" "${db}" "${wide}"; do
	workload+=("$(role "${cg}" hold=2)")
done

# fits ARG...: run perf on a terminal of 80 columns, with a pager.
fits() {
	local command="stty cols 80 rows 50; perf ${*@Q}" shown

	# Comments and warnings are for the terminal to break.
	[ "$1" != wait ] || command+=" 2> messages"
	SHELL=${BASH} PAGER=tee script -qec "${command}" /dev/null |
		sed 's/\r$//; s/\x1b\[[0-9;]*[a-zA-Z]//g' > "${out}"
	shown=$(grep -v '^# [^ .]' "${out}")

	cg_check_range "the width of perf $1" "$(LC_ALL=C.UTF-8 wc -L <<< "${shown}")" 50 80
	cg_check "it tells containers apart" test 2 = \
		"$(grep -oE '6b95a5eb|a1b2c3d4' "${out}" | sort -u | wc -l)"
} < /dev/null

# The numbers in a table.
numbers() {
	grep -oE '(^| )[0-9]+(\.[0-9]+(%| [a-z]+))?( |$)' | xargs
}

fits wait -G "${CG_ROOT}" --cgroup-format=path -- \
	perf lock record -q -B -N --no-bpf-event -o lock.data -- "${workload[@]}"

# Only a recording that has the releases knows the holders.
key=caller
! grep -q btf_trace_contended_release /sys/kernel/btf/vmlinux || key=holder

fits lock contention -q -i lock.data -s "cgroup,${key}"
perf lock contention -q -i lock.data -s "cgroup,${key}" --output whole
cg_check "numbers are whole" test "$(numbers < whole)" = "$(numbers < "${out}")"
cg_check "a file gets whole names" grep -qF "${web}" whole
fits lock contention -q -i lock.data -s "cgroup,thread,${key}" -H

fits report --stdio -i lock.data -g none -s +cgroup
fits report --stdio -i lock.data -g none -s cgroup,comm,sym --hierarchy
cg_check "a pipe gets whole names" grep -qF "${web}" \
	<(COLUMNS=80 perf report --stdio -i lock.data -g none -s cgroup)

stat=(stat -e "cpu-clock,cs,faults" --for-each-cgroup "${CG_ROOT}/.*" --no-bpf-counters)
fits "${stat[@]}" true
fits "${stat[@]}" --cgroup-table true
cg_done
