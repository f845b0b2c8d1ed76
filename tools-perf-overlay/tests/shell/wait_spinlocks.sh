#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf wait: spinlocks, late in a long run (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/lock.sh
. "$(dirname "$0")/lib/lock.sh"
# shellcheck source=lib/wait.sh
. "$(dirname "$0")/lib/wait.sh"

cg_init
lock_init
wait_init
cg_mk hog first web bystander

# start NAME OPTION...: a run that lasts until it is stopped.  Its pid is in $!.
start() {
	perf wait -j --output "${CG_TMP}/$1" -s cgroup,reason,object,holder \
		-G "${CG_ROOT}/first,${CG_ROOT}/web" "${@:2}" -- \
		sh -c "touch ${CG_TMP}/$1.started; exec sleep 600" 2> /dev/null &
	until [ -e "${CG_TMP}/$1.started" ] || ! kill -0 $!; do
		sleep 0.1
	done
}

traces_releases() {
	grep -qs '^tp_name:.contended_release' "/proc/$1"/fdinfo/*
}

# check_run NAME: the hog is to blame, and the bystander is not.
check_run() {
	local total

	grep '"object": "spinlock ' "${CG_TMP}/$1" | grep -Fv '[wakeup]' > "${out}"
	total=$(wait_ns cgroup=/web)
	cg_check_range "$1: the bystander" "$(wait_ns cgroup=/web holder=/bystander)" \
		0 $((total / 50))
	if [ "${traced}" = 1 ]; then
		wait_check_share "$1: the hog" 90 100 \
			"$(wait_ns cgroup=/web holder=/hog)" "${total}"
	else
		echo "[Skip] $1: the hog, which this kernel hides from a lone waiter"
	fi
}

# spin WAITER SECONDS [ROLE]
spin() {
	"${contend[@]}" spinlock "$2" "$(role hog hold=512,cpu=0)" "$(role "$1" pause=200,cpu=1)" \
		"${@:3}" > /dev/null
}

traced=
if grep -q btf_trace_contended_release /sys/kernel/btf/vmlinux; then
	traces_spinlocks && traced=1 || traced=0
fi

start asked --reason lock
asked=$!
start default
default=$!

if [ -n "${traced}" ]; then
	cg_check "releases are traced at first" traces_releases "${default}"
	while traces_releases "${default}" && [ $((polls += 1)) -lt 240 ]; do
		sleep 0.5
	done
	cg_check_not "but not on a quiet machine" traces_releases "${default}"
	cg_check "unless locks were asked for" traces_releases "${asked}"
fi

if [ "${traced}" = 1 ]; then
	spin first 2
	cg_check "and again once a thread spins" traces_releases "${default}"
fi

spin web 1 "$(role bystander busy,cpu=1)"
kill "${asked}" "${default}"
wait
check_run asked
check_run default
cg_check_not "asked: no warning" grep -q "Holders of spinlocks" "${CG_TMP}/asked"
if [ "${traced}" = 1 ]; then
	cg_check "default: it tells of the gap" grep -q "Holders of spinlocks" "${CG_TMP}/default"
fi

cg_done
