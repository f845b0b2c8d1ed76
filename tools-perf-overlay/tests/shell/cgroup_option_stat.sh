#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat -G: events and their cgroups (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")"/lib/cgroup.sh

cg_init
cg_mk a/child b "${CG_ROOT}.service"
a=${CG_ROOT}/a
b=${CG_ROOT}/b
out=${CG_TMP}/out
err=${CG_TMP}/err

# rows EXPECTED ARGS...: the rows of perf stat, each as EVENT@CGROUP.
rows() {
	local expected=$1 got

	shift
	perf stat -x, -o "${out}" "$@" true 2> "${err}" || cg_fail "perf stat $*"
	got=$(awk -F, -v root="${CG_ROOT}/" '$3 != "" { sub(root, "", $4); print $3 "@" $4 }' \
		"${out}" | xargs)
	cg_check "$*" [ "${got}" = "${expected}" ]
}

quiet() {
	cg_check "no warning" [ ! -s "${err}" ]
}

test_pairing() {
	rows "cs@a faults@a" -e cs,faults -G "${a}"
	quiet
	rows "cs@a faults@a" -G "${a}" -e cs,faults
	rows "cs@a faults@b" -G "${a}" -e cs -G "${b}" -e faults
	rows "cs@a faults@ migrations@b" -e cs,faults,migrations -G "${a},,${b}"
	quiet
	rows "cs@a faults@" -e cs,faults -G "${a},,"
	quiet
	rows "cs@a cs@" -e cs -G "${a}" -a -e cs
	quiet
	rows "cs@a cs@b" -C 0 -e cs -G "${a},${b}"
	rows "cs@b faults@b cs@a faults@a cs@a/child faults@a/child" \
		-e '{cs,faults}' -G "${b},${a},${a}/child"
	printf '%s\n' "${a}" "${b}" > "${CG_TMP}/list"
	rows "cs@a faults@a cs@b faults@b" -e cs,faults -G "@${CG_TMP}/list"
	rows "cs@${CG_ROOT}.service" -e cs -G "unit:${CG_ROOT}"

	rows "cs@a migrations@b faults@" -e cs,migrations,faults -G "${a},${b}"
	cg_check "an event without a cgroup is named" grep -q "whole machine.*: faults$" "${err}"
}

test_implied_events() {
	perf stat -x, -o "${out}" -G "${a}" true
	cg_check "default events" grep -q ",context-switches,${a}," "${out}"

	perf stat -x, -o "${out}" -M CPUs_utilized -G "${CG_ROOT}/[ab]$" true
	cg_check "a metric for each" \
		[ "$(grep -c "clock,${CG_ROOT}/[ab],.*CPUs_utilized" "${out}")" = 2 ]
}

# The pages that dd touches are a fault each, in a descendant of one of the cgroups.
test_counts() {
	local option page_kb

	page_kb=$(awk '$1 == "KernelPageSize:" { print $2; exit }' /proc/self/smaps)
	for option in -a --bpf-counters; do
		[ "${option}" = -a ] || perf check feature -q bpf_skeletons || continue
		# shellcheck disable=SC2016
		perf stat -x, -o "${out}" "${option}" -e faults -G "${a},${b}" -- \
			bash -c 'echo 0 > "$0" && exec dd if=/dev/zero of=/dev/null bs=1M count=1' \
			"${CG_MNT}/${a}/child/cgroup.procs" 2> /dev/null
		cg_check_range "${option}: faults" "$(grep ",${a}," "${out}" | cut -d, -f1)" \
			$((1024 / page_kb)) 2000
		cg_check "${option}: idle" grep -qE "^(0|<not counted>),,faults,${b}," "${out}"
	done
}

test_refusals() {
	cg_check_not "a typo" perf stat -e cs -G "${a}x" true
	cg_check_not "a typo in a pair" perf stat -e cs,faults -G "${a},${b}x" true
	cg_check_not "a pair of three" perf stat -e cs,faults -G "${a},${CG_ROOT}/[ab]$" true
	cg_check_not "-p" perf stat -e cs -G "${a}" -p $$ true
	cg_check_not "--for-each-cgroup" perf stat -a -e cs -G "${a}" --for-each-cgroup "${b}" true
}

test_pairing
test_implied_events
test_counts
test_refusals 2> /dev/null
cg_done
