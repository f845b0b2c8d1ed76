#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: perf mem -t selects samples

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

# A page fault has an address, but is neither a load nor a store.
rep_record -d -e page-faults -c 1 -- true
nr=$(rep_script -F tid | wc -l)

rep_same "by default all are kept" "${nr}" \
	"$(perf mem report -i "${REP_DATA}" --stdio -q -F sample | rep_squeeze)"

for type in load store; do
	rep_same "-t ${type}" "None of the ${nr} samples" \
		"$(perf mem -t "${type}" report -i "${REP_DATA}" --stdio 2>&1 |
		   grep -o 'None.*samples')"
	rep_same "-t ${type} with -D" 0 \
		"$(perf mem -t "${type}" report -i "${REP_DATA}" -D | grep -vc '^#')"
done

rep_done
