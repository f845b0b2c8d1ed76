#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: hierarchy with --fields

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_record -e page-faults -c 1 --sample-cpu -- bash -c 'env true; sleep 0'

# Each command with its total, and below it the command's CPUs.
expected=$(rep_script -F comm | rep_count | while read -r nr comm; do
	echo "${nr} ${comm}"
	rep_script -F comm,cpu | sed -n "s/^${comm} \[\(.*\)\]/\1/p" | rep_count
done)

rep_same "-F with only a value" "${expected}" "$(rep_rows -H -F sample -s comm,cpu)"
rep_same "a key from -F" "${expected}" "$(rep_rows -H -F cpu,sample -s comm)"
rep_same "a key before the value" "${expected}" "$(rep_rows -H -F comm,cpu,sample)"
rep_same "a value after the keys" "Overhead Samples Command / CPU" \
	"$(rep_columns -H -s comm,cpu,overhead,sample)"

rep_done
