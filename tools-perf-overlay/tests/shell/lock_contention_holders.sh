#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lock contention: which cgroup held the lock (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/lock.sh
. "$(dirname "$0")/lib/lock.sh"

# holders TYPE METHOD KIND SECONDS ROLE...: adds two light waiters and a bystander.
holders() {
	local type=$1 method=$2

	shift 2
	lock_con -go -F wait_total -Y "${type}" --holder-method "${method}" "${filter[@]}" \
		-G "${CG_ROOT}/w1,${CG_ROOT}/w2" -- "${contend[@]}" "$@" \
		"$(role w1 pause=200,cpu=1)" "$(role w2 pause=200,cpu=1)" "$(role by busy,cpu=1)"
}

# share WAITER HOLDER: in percent of the wait outside [wakeup].
share() {
	awk -F', ' -v w="/${CG_ROOT}/$1" -v h="/${CG_ROOT}/$2" '
		$2 == w && $3 != "[wakeup]" { all += $1; if ($3 == h) part += $1 }
		END { if (all) print 100 * part / all }' "${out}"
}

# test_hog TYPE METHOD KIND SETTINGS
test_hog() {
	local waiter

	holders "$1" "$2" "$3" 1 "$(role hog "$4,cpu=0")"
	for waiter in w1 w2; do
		cg_check_range "$3 $4 by $2: the hog's share" "$(share "${waiter}" hog)" 90 100
		cg_check_range "$3 $4 by $2: the bystander's" "$(share "${waiter}" by)" 0 1
	done
}

test_two_hogs() {
	# Only the waits in the timed calls, and not those to start and to exit.
	local filter=(-S pipe_ioctl)

	holders mutex "$1" pipe 2 "$(role hog hold=120,pause=1000)" \
		"$(role hog2 hold=40,pause=1000)"
	cg_check_range "3:1 by $1: the larger" "$(share w1 hog)" 67 82
	cg_check_range "3:1 by $1: the smaller" "$(share w1 hog2)" 18 33
	cg_check_near "the rows add up to the wait" "$(sum 1 "^[0-9]+, /${CG_ROOT}/w1,")" \
		"$(timed 2 total_ns)" 5
	cg_check_range "and to no more" "$(sum 1 "^[0-9]+, /${CG_ROOT}/w1,")" 1 \
		"$(timed 2 total_ns)"
}

# Tasks get a semaphore in turn, and this one for microseconds: a hog needs many turns.
test_semaphore() {
	test_hog semaphore release semaphore hold=4,tasks=16
	cg_check_range "semaphore: little is unknown" "$(sum 1 'unknown]$')" 0 $(($(sum 1 .) / 10))
}

test_spinlock() {
	if traces_spinlocks; then
		test_hog spinlock release spinlock hold=512
	else
		echo "[Skip] a spinlock's hog, which this kernel hides from a lone waiter"
		holders spinlock release spinlock 1 "$(role hog hold=512,cpu=0)"
		cg_check_range "without releases, no bystander is blamed" \
			"$(sum 1 "/${CG_ROOT}/by$")" 0 $(($(sum 1 .) / 100))
	fi
}

# The holds are so short that the lock is often free by the time that BPF looks.
test_spinning_mutex() {
	lock_con -go -F contended,wait_total -Y mutex --holder-method "$1" \
		-G "${CG_ROOT}/w1,${CG_ROOT}/w2" -- "${contend[@]}" mutex 0.5 \
		"$(role w1 cpu=0)" "$(role w2 cpu=1)"
	cg_check_range "spinners by $1: few shares are unknown" "$(sum 1 'unknown]$')" \
		0 $(($(sum 1 .) / 20 - 1))
	cg_check_not "and two holders are not too many" grep holders "${messages}"
}

test_holder_caller() {
	lock_con -s holder,holder_caller -Y mutex -G "${CG_ROOT}/w1" -E 1 -- "${contend[@]}" \
		pipe 0.2 "$(role hog hold=20,pause=1000)" "$(role w1 pause=1000)"
	cg_check "the holder's code" grep -E "/${CG_ROOT}/hog, (splice_|pipe_unlock)" "${out}"
}

test_stuck() {
	stuck_workload hog w1
	lock_con -go -Y mutex -F wait_total -- "${stuck[@]}"
	cg_check_range "a holder that never lets go" "$(share w1 hog)" 90 100
	cg_kill hog
	cg_kill w1
}

cg_init
lock_init
cg_mk hog hog2 w1 w2 by

filter=()
methods=(owner)
if grep -q btf_trace_contended_release /sys/kernel/btf/vmlinux; then
	methods+=(release)
	test_hog rwsem release mmap_lock hold=65536,read
	test_holder_caller
	test_spinlock
else
	cg_check_not "a method that the kernel lacks is refused" \
		perf lock con -abgo --holder-method release true
fi

for method in "${methods[@]}"; do
	test_hog mutex "${method}" mutex hold=4096
	test_hog mutex "${method}" pipe hold=20
	test_hog rwsem "${method}" rwsem hold=65536
	test_two_hogs "${method}"
	test_spinning_mutex "${method}"
done
test_stuck

if [ "${#methods[@]}" = 2 ] && [ "${cg_err}" = 0 ]; then
	head -c 1 /dev/vcs > /dev/null || cg_skip "needs a virtual console, for its semaphore"
	test_semaphore
fi
cg_done
