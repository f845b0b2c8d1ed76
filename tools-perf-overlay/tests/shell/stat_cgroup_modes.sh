#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat output modes with cgroups (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")"/lib/cgroup.sh
cg_init
# shellcheck source=lib/stat_cgroup.sh
. "$(dirname "$0")"/lib/stat_cgroup.sh
R=${CG_ROOT}

test_repeat() {
	cg_mk repeat
	st "$1" --for-each-cgroup "$R/repeat" -e cpu-clock -r 4 -- bash -c 'st_burn repeat 0.15'
	st_check_ms "$1 -r: the mean of the runs" "$(st_get cpu-clock repeat)" \
		"$(st_ms repeat | awk '{ print $1 / 4 }')"
	cg_rm repeat
}

test_duration() {
	st "$1" --for-each-cgroup "$R/idle,$R/busy" -M CPUs_utilized sleep 0.2
	cg_check_near "$1: every cgroup has the duration" "$(st_get duration_time busy)" \
		"$(st_get duration_time idle)" 10
}

test_group() {
	st "$1" --for-each-cgroup "$R/work" -e '{cpu-clock,faults}' -- bash -c 'cg_run work true'
	cg_check_range "$1: a member of another PMU counts" "$(st_get faults work)" 10 100000
}

test_many_events() {
	st "$1" --for-each-cgroup "$R/busy" -e "$(yes cpu-clock | head -129 | tr '\n' ,)cs" \
		sleep 0.1
	st_same "$1: 130 events" "$(st_get cpu-clock busy | grep -c '^[0-9]')" 129
}

test_per_socket() {
	st "$1" --for-each-cgroup "$R/busy" --per-socket -e cpu-clock sleep 0.2
	cg_check_range "$1 --per-socket: a cgroup on one CPU" "$(st_get cpu-clock busy | st_sum)" \
		1 100000
}

test_metric_only() {
	st "$1" --for-each-cgroup "$R/busy,$R/idle" -M CPUs_utilized --metric-only sleep 0.1
	st_same "$1 --metric-only: a column for the cgroup" \
		"$(cut -d, -f1 "${ST_OUT}" | xargs)" "cgroup $R/busy $R/idle"

	st "$1" --for-each-cgroup "$R/busy,$R/idle" -M CPUs_utilized --metric-only -A sleep 0.1
	st_same "$1 --metric-only -A: a line for each cgroup" \
		"$(grep ^CPU0, "${ST_OUT}" | cut -d, -f2 | xargs)" "$R/busy $R/idle"
}

test_user_time() {
	st --for-each-cgroup "$R/busy" -e cs,user_time true
	st_same "user_time is not another process's" "$(st_get user_time busy)" "<not supported>"
}

test_descriptors() {
	cg_check_not "running out of descriptors fails" setpriv --bounding-set -sys_resource \
		bash -c 'ulimit -n 40; exec "$@" 2> /dev/null' - \
		perf stat -a -e "$(yes cs | head -50 | tr '\n' ,)cs" true
}

test_record() {
	local data=${CG_TMP}/stat.data

	perf stat record --quiet -o "${data}" -a -e faults,duration_time true 2> /dev/null
	perf stat -x, report -i "${data}" 2> "${ST_OUT}"
	st_same "a recording opens, and tool events keep to themselves" \
		"$(grep '^[1-9]' "${ST_OUT}" | cut -d, -f3 | xargs)" "faults duration_time"

	perf stat -x, record -o "${data}" -a -e cpu-clock -I 50 --interval-count 3 2> "${ST_ERR}"
	perf stat -x, report -i "${data}" 2> "${ST_OUT}"
	st_same "recorded intervals are replayed" "$(grep cpu-clock "${ST_OUT}")" \
		"$(grep cpu-clock "${ST_ERR}")"
}

cg_mk busy idle work
st_spin busy

for mode in "${ST_MODES[@]}"; do
	test_repeat "${mode}"
	test_duration "${mode}"
	test_group "${mode}"
	test_many_events "${mode}"
	test_per_socket "${mode}"
	test_metric_only "${mode}"
done
test_user_time
test_descriptors
test_record
cg_done
