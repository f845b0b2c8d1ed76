#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report --children by cgroup and by time

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"

cg_init
cg_mk job

cg_run job perf record -q -B -N -g --all-cgroups -e cpu-clock -F 499 -o "${CG_TMP}/data" \
	-- perf test -w noploop 1

for key in cgroup time; do
	sum=$(perf report -i "${CG_TMP}/data" --stdio -q --children -g none -s "${key}" |
		awk '{ sum += $1 } END { print sum }')
	cg_check_range "Children by ${key} add up" "${sum}" 99 101
done

cg_done
