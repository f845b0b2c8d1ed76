#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A cgroup has all its descendants: deep, unannounced or in a namespace (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")"/lib/cgroup.sh
# shellcheck source=lib/lock.sh
. "$(dirname "$0")"/lib/lock.sh
# shellcheck source=lib/top.sh
. "$(dirname "$0")"/lib/top.sh

cg_init
lock_init
cg_mk a f out ns/inner
dir=${CG_MNT}/${CG_ROOT}
long=$(printf '%0250d' 0)

# descend NAME LEVELS: make a chain of long names, and go to its end.
descend() {
	cd "${dir}/$1" || return
	for _ in $(seq "$2"); do
		mkdir -p "${long}" && cd "${long}" || return
	done
}

# Fill the buffer in which the kernel announces the cgroups that are made on one CPU.
flood() {
	descend f 15 && mkdir {1..40} && rmdir {1..40}
	cd "${dir}/f" && mkdir {1..120} && rmdir {1..120}
}

# as NAME COMMAND...: start a task of that name in the cgroup that is the current folder.
as() {
	cp "$(command -v bash)" "${CG_TMP}/$1"
	(echo 0 > cgroup.procs && cd / && exec "${CG_TMP}/$1" -c "$2")
}

# While perf is stopped, a/gone comes and goes unannounced.  Then a task runs far below a.
work() {
	local spin='for ((i = 0; i < 30000; i++)); do :; done'

	taskset -pc "${cpu}" "${BASHPID}" > /dev/null
	kill -STOP "$1"
	flood
	mkdir "${dir}/a/gone" && cd "${dir}/a/gone" && as in-gone "${spin}"
	cd / && cg_rm a/gone
	kill -CONT "$1"
	descend a 34 && as in-deep "${spin}"
	cd "${dir}/out" && as in-out "${spin}"
}

test_top() {
	top_start -e cpu-clock:u -G "${CG_ROOT}/a" -s cgroup,comm
	(work "${top_pid}")
	cg_check "top: far below" top_shows "cgroup:[0-9]+ +in-deep"
	cg_check "top: unannounced" top_shows "/${CG_ROOT}/a/gone +in-gone"
	top_stop
	cg_check "top: no other" top_never_showed in-out
}

test_record() {
	perf record -B --no-bpf-event -e cpu-clock:u -F 499 -G "${CG_ROOT}/a$" \
		-o "${CG_TMP}/data" -- bash -c 'work $PPID' 2> "${messages}" ||
		cg_fail "$(cat "${messages}")"
	cg_check "record" test "$(perf script -i "${CG_TMP}/data" -F comm | grep -o 'in-[a-z]*' |
				 sort -u | xargs)" = "in-deep in-gone"
	cg_check "report" grep -q in-deep \
		<(perf report -i "${CG_TMP}/data" --stdio --cgroups "${CG_ROOT}/a" -s comm)
}

test_lock() {
	local hog

	hog=$(role out hold=20,pause=1000)
	lock_con -g -Y mutex -G "${CG_ROOT}/a/go.*" -- taskset -c "${cpu}" bash -c \
		'kill -STOP $PPID; (flood); cg_mk a/gone/below
		 taskset -c "$0" "$@"; cg_rm a/gone; kill -CONT $PPID' "${cpus}" \
		"${contend[@]}" pipe 0.2 "${hog}" "$(role a/gone/below pause=1000)"
	cg_check "lock: an unannounced match is named" grep -q " /${CG_ROOT}/a/gone/below$" "${out}"
	cg_check_near "lock: with its waits" "$(sum 2 gone/below)" "$(timed 1 total_ns)" 30

	# The workload takes a path, so it gets a descriptor's.
	descend a 34 && exec 7< . && cd /
	lock_con -g -Y mutex -G "${CG_ROOT}/a" --cgroup-depth 2 -- \
		"${contend[@]}" pipe 0.2 "${hog}" pause=1000,cgroup=/proc/self/fd/7
	exec 7<&-
	cg_check_near "lock: far below" "$(sum 2 "/a$")" "$(timed 1 total_ns)" 30
}

test_namespaces() {
	cg_contain ns perf lock con -bg -Y mutex -q -x, -G / --output "${out}" -- \
		"${contend[@]}" pipe 0.2 {"hold=20,",}"pause=1000,cgroup=${CG_TMP}/mnt/inner" \
		> /dev/null
	cg_check "lock: / is the container with its descendants" grep -q ' /inner$' "${out}"

	cg_spawn out bash -c 'while ((SECONDS < 900)); do env true; done'
	unshare --pid --fork --mount-proc perf record -B --no-bpf-event -e cpu-clock:u \
		-G "${CG_ROOT}/out" -o "${CG_TMP}/data" -- sleep 0.5 2> "${messages}"
	cg_check "record: a PID namespace is said" grep -q "PID namespace" "${messages}"
	cg_check "record: other tasks are not swapper" test \
		"$(perf script -i "${CG_TMP}/data" -F comm | sort -u | xargs)" = "[other PID ns]"

	cg_spawn out unshare --pid --fork --mount-proc perf top --stdio -d 1 -e cpu-clock:u \
		-G "${CG_ROOT}/out" -s comm < /dev/null > "${CG_TMP}/top.out" 2>&1
	top_pid=$!
	cg_check "top: other tasks are not swapper" top_shows '% +\[other PID ns\]'
	cg_kill out
}

cpus=$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
cpu=${cpus##*[-,]}
export CG_MNT CG_ROOT CG_TMP cpu dir long
export -f as cg_kill cg_mk cg_rm descend flood work

test_top
test_record
test_lock
test_namespaces

# The paths are too long for cg_rm.
(cd "${dir}" && find a f -depth -type d -execdir rmdir {} +)
cg_done
