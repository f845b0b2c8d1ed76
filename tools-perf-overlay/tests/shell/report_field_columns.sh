#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: tracepoint fields in --fields

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_rename a b a b a

rep_same "without -s" $'3 a\n2 b' "$(rep_rows -F sample,newcomm | sed 2q)"
rep_same "placing a sort key" $'a 3\nb 2' "$(rep_rows -F newcomm,sample -s newcomm | sed 2q)"
rep_same "a glob" "oldcomm newcomm Samples" "$(rep_columns -F '*comm,sample' -s newcomm)"
rep_same "after a plus" "Overhead newcomm Command" "$(rep_columns -F +newcomm -s comm)"
rep_same "in a hierarchy" "Samples newcomm / oldcomm" \
	"$(rep_columns -H -F sample,newcomm,oldcomm)"
rep_refused "task:task_rename has" rep_report -F sample,nope

(while [ "${SECONDS}" -lt 120 ]; do printf "my worker" > /proc/self/comm; sleep 0.05; done) &
pid=$!
row=$(rep_top '^my worker [0-9]+$' -e task:task_rename -p "${pid}" --fields newcomm,sample)
rep_same "in perf top" "my worker" "${row% *}"
kill "${pid}"

rep_done
