#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: perf mem -t keeps samples of no operation

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

# A page fault has an address, but is neither a load nor a store.
rep_record -d -e page-faults -c 1 -- true
nr=$(rep_script -F tid | wc -l)

for type in load store; do
	rep_same "-t ${type}" "${nr}" \
		"$(perf mem -t "${type}" report -i "${REP_DATA}" --stdio -q -s cpu -F sample |
		   awk '{ sum += $1 } END { print sum }')"
	rep_same "-t ${type} with -D" "${nr}" \
		"$(perf mem -t "${type}" report -i "${REP_DATA}" -D | grep -vc '^#')"
	rep_same "--mem-filter ${type}" "None of the ${nr} samples" \
		"$(rep_report --mem-filter "${type}" 2>&1 | grep -o 'None.*samples')"
done

rep_done
