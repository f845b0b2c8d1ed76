#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lock contention: waits are whole, real and named, by cgroup too (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/lock.sh
. "$(dirname "$0")/lib/lock.sh"

test_by_cgroup() {
	lock_con -g -F wait_total -- "${contend[@]}" mutex 0.3 "$(role a cpu=0)" "$(role b cpu=1)"
	cg_check_range "a waited, no longer than its calls took" \
		"$(sum 1 "/${CG_ROOT}/a$")" 1 "$(timed 0 total_ns)"
	cg_check_not "an idle cgroup has no row" grep "/${CG_ROOT}/idle" "${out}"
}

test_caller() {
	lock_con -Y mutex -F contended -k contended -E 1 -- "${contend[@]}" mutex 0.3
	cg_check "the caller is the function that locks" grep 'fdget_pos' "${out}"
}

test_stack_filter() {
	lock_con -t -S fdget_pos -- "${contend[@]}" mutex 0.3
	cg_check "-S keeps the names of tasks" grep 'lock-waiter$' "${out}"
	lock_con --lock-cgroup -S fdget_pos -- "${contend[@]}" mutex 0.3 \
		"$(role a cpu=0)" "$(role a cpu=1)"
	cg_check "-S works by cgroup" grep "/${CG_ROOT}/a$" "${out}"
}

test_lock_filter() {
	lock_con -L 1234 -- "${contend[@]}" mutex 0.1
	cg_check "-L with an address filters" test ! -s "${out}"
	cg_check_not "-L with no known lock fails" perf lock con -ab -L no_such_lock true
}

test_interrupts() {
	lock_con -t -F wait_max -k wait_max -- "${contend[@]}" mutex 2 timer,cpu=0 timer,cpu=1
	cg_check_range "no wait is longer than the longest call" \
		"$(awk -F, '/lock-waiter/ { print $1; exit }' "${out}")" 1 \
		"$(awk '$NF > max { max = $NF } END { print max }' "${timings}")"
}

test_full_map() {
	lock_con -t -M 2 -F contended -- "${contend[@]}" mutex 0.3 tasks=4,cpu=0 tasks=4,cpu=1
	cg_check_range "the rest is in [other]" "$(sum 1 'other]$')" 1 1e12
	cg_check "-q does not hide the remedy" grep 'raise -M' "${messages}"
}

test_unfinished_wait() {
	stuck_workload a b
	lock_con -t -Y mutex -F wait_total -- "${stuck[@]}"
	cg_check_range "an unfinished wait is counted" "$(sum 1 'lock-waiter$')" 3e8 1e12
	cg_kill a
}

cg_init
lock_init
cg_mk a b idle

test_by_cgroup
test_caller
test_stack_filter
test_lock_filter
test_interrupts
test_full_map
test_unfinished_wait
cg_done
