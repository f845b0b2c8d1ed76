#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf wait: locks, sleeps and chains of cgroups (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/lock.sh
. "$(dirname "$0")/lib/lock.sh"
# shellcheck source=lib/wait.sh
. "$(dirname "$0")/lib/wait.sh"

cg_init
wait_init
cg_mk web logger batch capped a b c launcher
wait_limit capped 2
dir=${CG_MNT}/${CG_ROOT}
keys=(-s "cgroup,reason,holder,culprit,cause")

# check_chain REASON HOLDER CULPRIT CAUSE: that is 90% of web's wait for REASON.
check_chain() {
	wait_check_share "$1, held by $2, for $3's $4" 90 100 \
		"$(wait_ns cgroup=/web "reason=$1" "holder=$2" "culprit=$3" "cause=$4")" \
		"$(wait_own_ns cgroup=/web "reason=$1")"
}

# contend_as CGROUP KIND COMMAND: a task of CGROUP holds a lock that web wants, until stopped.
# COMMAND gets the holder's pid before perf watches for two seconds.
contend_as() {
	local holder pid

	wait_reset
	cg_spawn launcher nice -n -20 "${contend[@]}" "$2" 60 "$(role "$1" hold=16384,cpu=0)" \
		"$(role web pause=500,cpu=1)"
	until read -r holder < "${dir}/$1/cgroup.procs" && read -r pid < "${dir}/web/cgroup.procs"
	do
		kill -0 $! || exit 1
		sleep 0.05
	done
	eval "${3//PID/${holder}}" > /dev/null
	wait_run "${keys[@]}" -G "${CG_ROOT}/web" -- sleep 2
	cg_check_range "web's wait for the lock" "$(wait_ns reason=lock)" 1e8 3e9
}

echo "A holder that runs"
contend_as logger mutex true
check_chain lock /logger /logger lock

echo "A holder that waits for a CPU"
# With the cpu controller, nice counts only within a cgroup.
[ ! -e "${dir}/batch/cpu.weight" ] || echo 10000 > "${dir}/batch/cpu.weight"
contend_as logger rwsem "wait_hog batch taskset -c ${cpu0} nice -n -20; renice -n -2 -p PID"
check_chain lock /logger /batch cpu

# Other kernels throttle a task only when it returns to user space, with no lock held.
if ! grep -qw throttle_cfs_rq_work /proc/kallsyms; then
	echo "A holder that is throttled"
	contend_as capped rwsem "echo PID > ${CG_CPU}/${CG_ROOT}/capped/cgroup.procs"
	check_chain lock /capped /capped quota
fi

echo "The length of waits for locks, against the workload's clock"
wait_reset
timings=${CG_TMP}/timings
perf wait -j --output "${out}" -s cgroup,reason,object,caller,culprit_caller -- \
	"${contend[@]}" pipe 1 "$(role logger hold=100,pause=1000)" "$(role web pause=5000)" \
	> "${timings}"
# Only the waits in the timed calls, and not those to start and to exit.
grep '"caller": "pipe_ioctl' "${out}" > "${out}.timed"
wait_check_share "a mutex whose holder sleeps" 85 100 \
	"$(out=${out}.timed wait_ns cgroup=/web reason=lock)" "$(timed 1 total_ns)"
cg_check "its type" grep -q '/web".*"object": "[^"]*mutex' "${out}.timed"

echo "Four links to a CPU limit"
# An emulator takes a while to make the chain.
seconds=$((PERF_TEST_SLOW ? 8 : 2))
wait_run "${keys[@]}" -- nice -n -20 perf test -w vfork_chain "${seconds}" \
	"${dir}"/{web,a,b,c} "${dir}/capped:${CG_CPU}/${CG_ROOT}/capped"
check_chain blocked /a /capped quota
cg_check_range "its length" "$(wait_ns cgroup=/web reason=blocked)" \
	"$((seconds * 7))e8" "$((seconds + 2))e9"

echo "Waits that are under way, in intervals"
stuck_workload logger web
cg_run launcher "${stuck[@]}"
cg_spawn launcher perf test -w vfork_chain 60 "${dir}"/{a,b}
until read -r _ < "${dir}/b/cgroup.procs"; do
	sleep 0.05
done
wait_run -s cgroup,reason,object,culprit -I 300 -- sleep 1
duration=$(wait_duration_ns)
cg_check_near "stuck on a mutex" "$(wait_ns cgroup=/web reason=lock culprit=/logger)" \
	"${duration}" 5
cg_check_near "blocked" "$(wait_ns cgroup=/a reason=blocked 'culprit=[unknown]')" "${duration}" 5
cg_check "where" grep -Eq '/a".*"object": "(kernel_clone|wait_for_vfork_done)' "${out}"
cg_check_range "intervals that show the stall" "$(grep -c '/web".*"lock"' "${out}")" 3 100

echo "Sleeps count only when asked for"
wait_reset
mkfifo "${CG_TMP}/fifo"
sleepers="(cg_exec a sh -c 'sleep 0.5; echo') > ${CG_TMP}/fifo &
	  (cg_exec web sh -c 'read -r line; exec sleep 0.3') < ${CG_TMP}/fifo"
wait_run "${keys[@]}" --sleeps -- bash -c "${sleepers}"
cg_check_range "woken by a task" "$(wait_ns cgroup=/web reason=sleep holder=/a)" 3.5e8 1.5e9
cg_check_range "woken by a timer" "$(wait_ns cgroup=/web reason=sleep 'holder=[timer]')" 2.9e8 4e8
wait_run "${keys[@]}" -- bash -c "${sleepers}"
cg_check "no sleep by default" [ "$(wait_ns reason=sleep)" = 0 ]
cg_check_range "nor as another reason" "$(wait_ns cgroup=/web reason=blocked)" 0 1e8

cg_done
