#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat misses no cgroup, however short-lived or deep (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")"/lib/cgroup.sh
cg_init
# shellcheck source=lib/stat_cgroup.sh
. "$(dirname "$0")"/lib/stat_cgroup.sh
R=${CG_ROOT}

# In an emulator, a child's move into its cgroup takes a good part of its life.
NR=400 PERCENT=3
[ -z "${PERF_TEST_SLOW}" ] || NR=40 PERCENT=10

# churn NR: so many children of "pod" come, run for a millisecond, and go.
churn() {
	perf test -w cgroup_churn "${CG_MNT}/${CG_ROOT}/pod" "$1" 1000
}
export -f churn

children() {
	grep ",cpu-clock,$R/pod/" "${ST_OUT}" | cut -d, -f1 | grep '^[0-9]'
}

test_short_lives() {
	cg_mk pod
	st --for-each-cgroup "$R/pod/.*" -e cpu-clock -- bash -c "churn ${NR}"
	st_same "by default, each short-lived child is counted" "$(children | wc -l)" "${NR}"
	st_check_ms "and they add up to their parent's cpu.stat" "$(children | st_sum)" \
		"$(st_ms pod)" "${PERCENT}"
	cg_check_not "and none is said to be missed" grep missed "${ST_ERR}"
	cg_rm pod
}

# A child comes to its CPU by a move, and leaves it by a switch.
test_switches() {
	perf list tracepoint 2> /dev/null | grep -q sched:sched_switch || return 0

	cg_mk a
	st --for-each-cgroup "$R/a.*" -e cs,sched:sched_switch -- bash -c 'cg_run a true'
	cg_check_near "a context switch is that of the task that leaves" "$(st_get cs a)" \
		"$(st_get sched:sched_switch a)" 0
	cg_rm a
}

test_stopped() {
	cg_mk pod
	st --bpf-counters --for-each-cgroup "$R/pod" -e cpu-clock -- bash -c "kill -STOP \${PPID}
		perf test -w cgroup_churn ${CG_MNT}/$R/pod $((NR * 5)) 300 $(printf %0240d 0)
		kill -CONT \${PPID}"
	st_check_ms "children that come and go while perf is stopped" "$(st_get cpu-clock pod)" \
		"$(st_ms pod)" $((PERF_TEST_SLOW ? 15 : 5))
	cg_rm pod
}

# The whole path is too long for any system call.
test_long_path() {
	cg_mk a
	st --bpf-counters --for-each-cgroup "$R/a" -e cpu-clock -- bash -c '
		down() {
			if [ "$1" = 0 ]; then
				(echo 0 > cgroup.procs; exec perf test -w noploop 0.3)
				return
			fi
			mkdir "${name}" && (cd -P "${name}" && down $(($1 - 1))) 2> /dev/null
			rmdir "${name}"
		}
		name=$(printf %0250d 0); cd "${CG_MNT}/${CG_ROOT}/a" && down 40'
	st_check_ms "a task 40 levels of 250 bytes down" "$(st_get cpu-clock a)" "$(st_ms a)"
	cg_rm a
}

test_paired_pattern() {
	cg_mk job1 other
	st -e faults,cs -G "$R/job.*,$R/other" -- bash -c 'cg_mk job2; cg_run job2 true'
	cg_check_range "-G follows a pattern that is paired with an event" \
		"$(st_get faults job2)" 10 100000
	st_same "for that event only" "$(st_get cs job2)" ""
	cg_rm job1; cg_rm job2; cg_rm other
}

test_record() {
	local data=${CG_TMP}/stat.data

	cg_mk pod
	perf stat -x, record -o "${data}" --for-each-cgroup "$R/pod/.*" -e cpu-clock,faults -I 20 \
		-- bash -c 'churn 30' 2> "${ST_ERR}"
	perf stat -x, report -i "${data}" 2> "${ST_OUT}"
	st_same "a recording that starts with no cgroup has them all" \
		"$(grep -v '<not' "${ST_OUT}" | cut -d, -f5 | sort -u | wc -l)" 30
	st_same "as they were printed" "$(cat "${ST_OUT}")" "$(grep '^ *[0-9]' "${ST_ERR}")"

	perf stat record --for-each-cgroup "$R/pod.*" -e cs -- bash -c 'churn 3' |
		perf stat -x, report --cgroup-table 2> "${ST_OUT}"
	cg_check_near "in a pipe, later children add up to their parent" \
		"$(grep "^$R/pod/" "${ST_OUT}" | cut -d, -f2 | st_sum)" \
		"$(grep "^$R/pod," "${ST_OUT}" | cut -d, -f2)" 0
	cg_rm pod
}

# A PMU with a cpumask counts for a socket.  This one is really the software PMU.
test_uncore() {
	local sys=${CG_TMP}/sys pmus=${CG_TMP}/sys/bus/event_source/devices mode

	mkdir -p "${pmus}/uncore_mock/format"
	ln -s /sys/devices /sys/fs /sys/kernel "${sys}"
	ln -s /sys/bus/event_source/devices/software "${pmus}"
	echo 1 > "${pmus}/uncore_mock/type"
	echo 0 > "${pmus}/uncore_mock/cpumask"
	echo config:0-63 > "${pmus}/uncore_mock/format/event"

	cg_mk a
	for mode in "${ST_MODES[@]}"; do
		SYSFS_PATH=${sys} st "${mode}" --for-each-cgroup "$R/a" \
			-e faults,uncore_mock/event=0/ -- bash -c 'cg_run a taskset -c 0 true'
		st_same "${mode}: a socket's count is not a cgroup's" \
			"$(st_get uncore_mock/event=0/ a)" "<not supported>"
		cg_check "${mode}: which is said" grep -q 'whole socket' "${ST_ERR}"
		cg_check_range "${mode}: other events count" "$(st_get faults a)" 10 100000
	done
	cg_rm a
}

has_bpf() {
	perf check feature -q bpf_skeletons || return
	st --bpf-counters --for-each-cgroup "$R" -e cs true
	! grep -q 'Not using BPF' "${ST_ERR}"
}

# test_without_bpf ARGS...
test_without_bpf() {
	cg_mk pod
	st "$@" --for-each-cgroup "$R/pod/.*" -e cpu-clock -- bash -c 'churn 3'
	cg_check "without BPF, what was missed is said" grep -qi "missed.*$R/pod/.*bpf" "${ST_ERR}"
	cg_rm pod
}

if has_bpf; then
	test_short_lives
	test_switches
	test_stopped
	test_long_path
	test_paired_pattern
	test_record
	test_without_bpf --no-bpf-counters
else
	test_without_bpf
fi
test_uncore
cg_done
