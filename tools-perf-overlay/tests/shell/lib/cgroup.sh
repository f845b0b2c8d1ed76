#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A private cgroup subtree for a shell test, and checks that carry on after a
# failure.  A test calls cg_init first and cg_done last.  NAME is always a path
# below the subtree.  cg_init sets:
#
#   CG_MNT   where the hierarchy that has the perf_event controller is mounted
#   CG_ROOT  the subtree, relative to CG_MNT and without a leading slash
#   CG_TMP   a scratch directory

cg_err=0

cg_skip() {
	echo "[Skip] $*"
	exit 2
}

cg_fail() {
	echo "[Fail] $*"
	cg_err=1
}

cg_done() {
	exit "${cg_err}"
}

cg_init() {
	[ "$(id -u)" = 0 ] || cg_skip "needs root"

	CG_MNT=$(awk '$3 == "cgroup" && $4 ~ /(^|,)perf_event(,|$)/ { v1 = $2 }
		      $3 == "cgroup2" && !v2 { v2 = $2 }
		      END { print v1 ? v1 : v2 }' /proc/mounts)
	[ -w "${CG_MNT}" ] || cg_skip "no writable cgroup hierarchy with perf_event"

	CG_TMP=$(mktemp -d /tmp/__perf_test.cgroup.XXXXXX)
	CG_ROOT=perf-test-${CG_TMP##*.}
	trap cg_cleanup EXIT
	trap 'exit 1' INT TERM
	mkdir "${CG_MNT}/${CG_ROOT}"
}

cg_cleanup() {
	cg_rm ""
	rm -rf "${CG_TMP}"
}

# cg_mk NAME...
cg_mk() {
	local name

	for name; do
		mkdir -p "${CG_MNT}/${CG_ROOT}/${name}"
	done
}

cg_exec() {
	echo 0 > "${CG_MNT}/${CG_ROOT}/$1/cgroup.procs" || exit 1
	shift
	exec "$@"
}

# cg_run NAME COMMAND...: run a command in a cgroup and wait for it.
cg_run() {
	(cg_exec "$@")
}

# cg_spawn NAME COMMAND...: the same in the background; its pid is in $!.
cg_spawn() {
	cg_exec "$@" &
}

# cg_contain NAME COMMAND...: as cg_run, in NAME's cgroup namespace, with only that
# mounted, on $CG_TMP/mnt.
cg_contain() {
	mkdir -p "${CG_TMP}/mnt"
	# shellcheck disable=SC2016
	cg_run "$1" unshare -Cm bash -c 'mount --bind "$1" "$2" && umount -l $0 && exec "${@:3}"' \
		"$(findmnt -lnt cgroup,cgroup2 -o TARGET)" "${CG_MNT}/${CG_ROOT}/$1" \
		"${CG_TMP}/mnt" "${@:2}"
}

# cg_kill NAME: end every task in a cgroup and below it.
cg_kill() {
	local dir="${CG_MNT}/${CG_ROOT}/$1" pids

	for _ in $(seq 200); do
		mapfile -t pids < <(find "${dir}" -name cgroup.procs -exec cat {} +)
		[ "${#pids[@]}" = 0 ] && return 0
		kill -KILL "${pids[@]}" || true
		wait "${pids[@]}" || true
		sleep 0.02
	done 2> /dev/null
	return 1
}

# cg_rm NAME: remove a cgroup with its descendants and their tasks.
cg_rm() {
	local dir="${CG_MNT}/${CG_ROOT}/$1"

	cg_kill "$1"
	# A task leaves cgroup.procs a moment before it lets go of the cgroup.
	for _ in $(seq 100); do
		[ -d "${dir}" ] || return 0
		find "${dir}" -depth -type d -exec rmdir {} + 2> /dev/null || sleep 0.05
	done
	return 1
}

# cg_usage_us NAME: the CPU time that the kernel charged to a cgroup.
cg_usage_us() {
	local dir="${CG_MNT}/${CG_ROOT}/$1"

	if [ -e "${dir}/cpuacct.usage" ]; then
		echo $(($(cat "${dir}/cpuacct.usage") / 1000))
	else
		awk '$1 == "usage_usec" { print $2 }' "${dir}/cpu.stat"
	fi
}

# cg_check WHAT COMMAND...: the command must succeed.
cg_check() {
	local what=$1

	shift
	if "$@"; then
		echo "[Ok] ${what}"
	else
		cg_fail "${what}: $*"
	fi
}

# cg_check_not WHAT COMMAND...: the command must fail, and not by a signal.
cg_check_not() {
	local what=$1 ret=0

	shift
	"$@" || ret=$?
	if [ "${ret}" = 0 ] || { [ "${ret}" -gt 129 ] && [ "${ret}" -lt 160 ]; }; then
		cg_fail "${what}: exit status ${ret} from $*"
	else
		echo "[Ok] ${what}"
	fi
}

# cg_check_range WHAT VALUE MIN MAX
cg_check_range() {
	cg_check "$1: '$2' in [$3, $4]" awk -v v="$2" -v lo="$3" -v hi="$4" \
		'BEGIN { exit !(v ~ /^-?[0-9.]+(e[-+]?[0-9]+)?$/ && v + 0 >= lo && v + 0 <= hi) }'
}

# cg_check_near WHAT VALUE EXPECTED PERCENT: EXPECTED must be above zero.
cg_check_near() {
	cg_check "$1: '$2' within $4% of '$3'" awk -v v="$2" -v e="$3" -v p="$4" \
		'BEGIN { exit !(e + 0 > 0 && v >= e * (1 - p / 100) && v <= e * (1 + p / 100)) }'
}
