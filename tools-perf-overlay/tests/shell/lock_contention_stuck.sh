#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lock contention: long waits, by cgroup and by interval (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/lock.sh
. "$(dirname "$0")/lib/lock.sh"

# json FILTER: over the array of the rows of the cgroup "w".
json() {
	jq -rs "[.[] | select(.cgroup == \"/${CG_ROOT}/w\")] | $1" "${out}"
}

duration() {
	jq -s '.[-1].summary.duration_ns' "${out}"
}

# get_stuck KIND NR: that many tasks in "w" wait for a lock that "hog" does not let go.
get_stuck() {
	local pid

	"${contend[@]}" "$1" 600 "$(role hog hold=600000)" "$(role w "pause=10000,tasks=$2")" \
		&> /dev/null &
	for _ in $(seq 200); do
		sleep 0.05
		while read -r pid; do
			grep -q '^State:.D' "/proc/${pid}/status" && echo "${pid}"
		done < "${CG_MNT}/${CG_ROOT}/w/cgroup.procs" > "${CG_TMP}/stuck"
		[ "$(wc -l < "${CG_TMP}/stuck")" = "$2" ] && return
	done
	cg_fail "no tasks got stuck on a lock of the kind $1"
}

set_free() {
	cg_kill hog
	cg_kill w
	wait
}

# test_before_start KIND TYPE CALLER
test_before_start() {
	get_stuck "$1" 3
	lock_run -abj -s cgroup,holder,lock,type,caller -G "${CG_ROOT}/w" -- sleep 0.3
	cg_check_near "$1: three tasks waited all along" "$(json 'map(.wait_total_ns) | add')" \
		$((3 * $(duration))) 20
	cg_check "$1: for one lock" test "$(json 'map(.lock_addr) | unique | length')" = 1
	cg_check "$1: of this type, in this code, held by the hog" \
		grep -Ex "($2|rt-mutex) [a-z]*$3[^ ]* /${CG_ROOT}/hog" \
		<(json '.[0] | "\(.type) \(.caller) \(.holder)"')

	lock_con -F wait_total -G "${CG_ROOT}/w" -- sleep 0.3
	cg_check_range "$1: also by caller alone" "$(sum 1 "$3")" 9e8 1e11
}

test_intervals() {
	lock_run -abgj -I 100 -G "${CG_ROOT}/w" -- sleep 0.6
	cg_check_range "the stall shows in each interval" "$(json length)" 4 100
	cg_check_near "they add up to the run" "$(json 'map(.wait_total_ns) | add')" \
		$((3 * $(duration))) 20
	cg_check "and each wait counts once" test "$(json 'map(.contended) | add')" = 3

	lock_con -g -G "${CG_ROOT}/hog" -Y mutex,rwsem,rt-mutex -- sleep 0.1
	cg_check_not "-G leaves them out" grep "${CG_ROOT}/w" "${out}"
}

# Waits of 0.25 s, which begin and end during the run.
test_parts_add_up() {
	lock_run -abgoj -I 30 -G "${CG_ROOT}/w" -Y mutex,rt-mutex -- "${contend[@]}" pipe 0.6 \
		"$(role hog hold=250,pause=1000)" "$(role w pause=10000)"
	cg_check_near "parts add up to the waits" "$(json 'map(.wait_total_ns) | add')" \
		"$(timed 1 total_ns)" 10
	cg_check_near "and the hog has them" \
		"$(json 'map(select(.holder | endswith("/hog")).wait_total_ns) | add')" \
		"$(timed 1 total_ns)" 20

	lock_run -abgj -I 30 -G "${CG_ROOT}/w" -Y mutex,rt-mutex -- "${contend[@]}" pipe 0.6 \
		"$(role hog hold=250,pause=1000)" "$(role w pause=10000)"
	cg_check_near "an interval's average is of whole waits" \
		"$(json 'map(.avg_wait_ns * .contended) | add')" "$(timed 1 total_ns)" 10
}

# The recording begins and ends in the middle of a wait.
test_recording() {
	local data=${CG_TMP}/perf.data

	get_stuck pipe 1
	perf lock record -qa -o "${data}" -- sh -c 'sleep 0.5; kill -KILL $(cat "$0")' \
		"${CG_MNT}/${CG_ROOT}/hog/cgroup.procs"
	set_free
	lock_run -i "${data}" -gj -I 100 -Y mutex,rt-mutex
	cg_check_range "a wait from before the recording" "$(json '.[1].wait_total_ns')" 1e8 1e8
	lock_run -i "${data}" -q -x, -F wait_total -S pipe_ioctl
	cg_check_range "counts by caller alone too" "$(sum 1 pipe_ioctl)" 5e8 1e11

	stuck_workload hog w
	perf lock record -qa -o "${data}" -- "${stuck[@]}" &> /dev/null
	set_free
	lock_run -i "${data}" -gj -I 100 -Y mutex,rt-mutex
	cg_check_range "a wait that outlasts it" "$(json 'map(.wait_total_ns) | add')" 3e8 1e11
	cg_check_range "has a part in each interval" "$(json '.[-2].wait_total_ns')" 1e8 1e8
	lock_run -i "${data}" -q -x, -F wait_total -S pipe_ioctl
	cg_check_range "and counts by caller alone" "$(sum 1 pipe_ioctl)" 3e8 1e11
}

# The filter keeps all ends out of the file.
test_missing_end() {
	local data=${CG_TMP}/perf.data

	perf record -qa --all-cgroups -o "${data}" -e lock:contention_begin \
		-e lock:contention_end --filter 'ret == 1' -- "${contend[@]}" pipe 0.2 \
		"$(role hog hold=50,pause=1000)" "$(role w pause=1000)" > /dev/null
	lock_run -i "${data}" -gj -I 10 -G "${CG_ROOT}/w"
	cg_check "a wait whose end is missing is not made up" test "$(json length)" = 0
	cg_check_range "but counted as lost" "$(jq -s '.[-1].summary.lost_waits' "${out}")" 1 1e9
}

cg_init
lock_init
command -v jq > /dev/null || cg_skip "needs jq"
cg_mk hog w

test_before_start pipe mutex pipe_ioctl
test_intervals
set_free
test_before_start inode rwsem:W _file_write_iter
set_free
test_parts_add_up
test_recording
test_missing_end
cg_done
