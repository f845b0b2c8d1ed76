#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf wait: CPUs and CPU limits of cgroups (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/wait.sh
. "$(dirname "$0")/lib/wait.sh"

cg_init
wait_init
cg_mk web big small bystander capped pod/app crowd

# watch SECONDS SCRIPT [OPTION...]: SCRIPT starts hogs, which perf sees from birth to stop.
watch() {
	wait_reset
	wait_run -s cgroup,thread,reason,object,culprit,cause "${@:3}" -- \
		bash -c "$2; sleep $1; wait_stop"
}

# check_delay NAME: cpu plus quota, against /proc/PID/schedstat.
check_delay() {
	local pid truth sum=0

	while read -r pid; do
		sum=$((sum + $(wait_ns "thread=${pid}" reason=cpu) +
		       $(wait_ns "thread=${pid}" reason=quota)))
	done < "${CG_TMP}/${1//\//_}.pids"

	# An emulator may stall between the scheduler's look at the clock and its tracepoint.
	truth=$(wait_schedstat "$1" 2)
	cg_check_range "$1's wait for a CPU, against ${truth}" "${sum}" \
		$((truth * 98 / 100 - (PERF_TEST_SLOW ? 50000000 : 0))) $((truth * 102 / 100))
	cg_check_range "$1 has waited" "${truth}" 1e7 1e11
}

# check_quota WHAT NAME [LIMIT]: within 2% of cpu.stat, which may count a period after the stop.
check_quota() {
	local truth limit=${3:-$2}

	truth=$(wait_throttled_ns "${limit}")
	cg_check_range "$1, against ${truth}" \
		"$(wait_ns "cgroup=/$2" {reason,cause}=quota {object,culprit}"=/${limit}")" \
		$((truth * 98 / 100 - 50000000)) $((truth * 102 / 100))
	cg_check_range "$1 is reached" "${truth}" 5e8 1e10
}

echo "Two hogs and a bystander"
watch 2 "wait_hog web taskset -c ${cpu0} nice -n -15
	 wait_hog big taskset -c ${cpu0} nice -n -20
	 wait_hog small taskset -c ${cpu0} nice -n -15
	 taskset -pc ${cpu1} \$\$; wait_hog bystander"
check_delay web
big=$(wait_ns cgroup=/web reason=cpu culprit=/big cause=cpu "object=CPU ${cpu0}")
small=$(wait_ns cgroup=/web reason=cpu culprit=/small cause=cpu "object=CPU ${cpu0}")
truth=$((100 * $(wait_schedstat big 1) / ($(wait_schedstat big 1) + $(wait_schedstat small 1))))
wait_check_share "the larger hog's share" $((truth - 5)) $((truth + 5)) "${big}" $((big + small))
wait_check_share "the hogs' share" 95 100 $((big + small)) "$(wait_own_ns cgroup=/web reason=cpu)"
wait_check_share "the bystander's share" 0 1 \
	"$(wait_ns cgroup=/web reason=cpu culprit=/bystander)" "$(wait_ns cgroup=/web reason=cpu)"

echo "A limit of its own, and one of its pod"
wait_limit capped 30
wait_limit pod 20
# A limit that is never reached must not be blamed.  Cgroup v1 takes none above the parent's.
if [ -e "${CG_CPU}/${CG_ROOT}/pod/app/cpu.max" ]; then
	echo "90000 100000" > "${CG_CPU}/${CG_ROOT}/pod/app/cpu.max"
fi
watch 2 "wait_hog capped taskset -c ${cpu0}; wait_hog pod/app taskset -c ${cpu1}" \
	--reason cpu,quota
check_delay capped
check_delay pod/app
check_quota "its own limit" capped
check_quota "its pod's limit" pod/app pod

echo "Tasks that move between CPUs"
# shellcheck disable=SC2016 # for the inner shell
watch 0 'for i in 1 2 3; do wait_hog crowd; done
	 for i in 1 2 3 4; do
		while read -r pid; do
			taskset -pc $((RANDOM % 2 ? '"${cpu0} : ${cpu1}"')) ${pid}
			taskset -pc '"${cpu0},${cpu1}"' ${pid}
		done < ${CG_TMP}/crowd.pids
		sleep 0.1
	 done'
check_delay crowd
wait_check_share "unexplained" 0 2 "$(wait_ns cgroup=/crowd reason=cpu 'culprit=[unknown]')" \
	"$(wait_ns cgroup=/crowd reason=cpu)"

echo "A real-time hog"
watch 0 "taskset -pc ${cpu1} \$\$; wait_hog web taskset -c ${cpu0}; sleep 0.1
	 taskset -c ${cpu0} chrt -f 1 perf test -w vfork_chain 0.8 ${CG_MNT}/${CG_ROOT}/big"
check_delay web
cg_check_range "the real-time hog's part of 0.8 s" \
	"$(wait_ns cgroup=/web reason=cpu culprit=/big)" 6e8 1e9

cg_done
