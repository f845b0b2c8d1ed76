#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record -G: samples from the selected cgroups (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")"/lib/cgroup.sh

cg_init
cg_mk a/child b c
data=${CG_TMP}/perf.data
err=${CG_TMP}/err

export CG_MNT CG_ROOT
export -f cg_run cg_exec cg_rm cg_kill cg_mk

# record SCRIPT ARGS...
record() {
	perf record -B --no-bpf-event --synth=cgroup -o "${data}" "${@:2}" -- bash -c "$1" \
		2> "${err}" || cg_fail "perf record ${*:2}: $(cat "${err}")"
}

# The cgroups that have samples, of all events or of one
sampled() {
	perf script -i "${data}" -F event,cgroup 2> /dev/null |
		awk -v root="/${CG_ROOT}/" "/$1/"' { sub(root, "", $NF); print $NF }' |
		sort -u | xargs
}

test_selection() {
	local work='for name in a/child b c; do cg_run $name sleep 0.01; done'

	record 'cg_run a/child timeout 0.5 yes > /dev/null; cg_run b sleep 0.01' \
		-G "${CG_ROOT}/a" --all-cgroups
	cg_check "the default event" [ "$(sampled .)" = a/child ]

	record "${work}" -e faults -c 1 -G "${CG_ROOT}/[ab]"
	cg_check "a pattern" [ "$(sampled .)" = "a/child b" ]

	record "${work}" -e faults -c 1 -G "${CG_ROOT}/a,${CG_ROOT}/a/child,${CG_ROOT}/b"
	cg_check "paths" [ "$(sampled .)" = "a/child b" ]
	cg_check "each cgroup once" [ "$(perf evlist -i "${data}" | grep -c faults)" = 2 ]

	record "${work}" -G "${CG_ROOT}/b,${CG_ROOT}/c" -e faults,minor-faults -c 1 --all-cgroups
	cg_check "pairs" [ "$(sampled ' faults'),$(sampled minor-faults)" = b,c ]
}

test_later() {
	local unit=u${CG_ROOT##*-}.service mode
	local work="cg_rm b; for name in b new c; do cg_mk \$name; cg_run \$name sleep 0; done; cg_rm new"
	local modes=(--no-inherit --threads --overwrite)

	! perf check feature -q aio || modes+=(--aio)
	! perf check feature -q zstd || modes+=(--compression-level)
	for mode in "${modes[@]}"; do
		rm -rf "${data}"
		record "${work}" -e faults -c 1 -G "${CG_ROOT}/(b|new)" "${mode}"
		cg_check "later matches, ${mode}" [ "$(sampled .)" = "b new" ]
	done

	record "${work}" -e faults,minor-faults -c 1 -G "${CG_ROOT}/ne.*,${CG_ROOT}/c"
	cg_check "later matches in pairs" [ "$(sampled ' faults'),$(sampled minor-faults)" = new,c ]

	cg_mk "${unit}"
	record "cg_rm ${unit}; cg_mk ${unit}; cg_run ${unit} sleep 0" -e faults -c 1 -G "unit:${unit}"
	cg_check "a unit that restarts" [ "$(sampled .)" = "${unit}" ]

	cg_check_not "a pattern that never matches" \
		perf record -qB -o "${data}" -G "${CG_ROOT}/never.*" true 2> /dev/null
}

test_missed() {
	record 'cg_rm b; cg_mk b a/new' -e faults -G "${CG_ROOT}/a,${CG_ROOT}/b"
	cg_check "what was missed is named" [ "$(grep "^  /" "${err}")" = "  /${CG_ROOT}/b" ]
}

test_lock_events() {
	record : -e lock:contention_begin,lock:contention_end -G "${CG_ROOT}/a,${CG_ROOT}/b,${CG_ROOT}/c"
	cg_check "lock events lack other cgroups' holders" grep -q "record with -a" "${err}"
	cg_check "a reader says that it leaves out the copies" \
		grep -q "only the first lock:contention_begin" <(perf lock report -i "${data}" 2>&1)
}

test_selection
test_later
if perf check feature -q libtraceevent && perf list tracepoint | grep -q lock:contention_end; then
	test_lock_events
fi
test_missed
cg_check_not "a typo" perf record -o "${data}" -G "${CG_ROOT}/aa" true 2> /dev/null
cg_check "leaves the file alone" [ "$(perf evlist -i "${data}" | grep -c faults)" = 2 ]
if perf check feature -q bpf_skeletons; then
	cg_check "a typo in a filter" grep -q "no cgroup has the path" \
		<(perf record -o "${data}" -e cs --filter "cgroup == /${CG_ROOT}/aa" true 2>&1)
fi
cg_check_not "-p" perf record -o "${data}" -G "${CG_ROOT}/a" -p $$ true 2> /dev/null
cg_done
