#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: equal strings in tracepoint fields are one row

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_need sched:sched_process_exec
for name in a bb; do
	mkdir "${REP_TMP}/${name}"
	ln -s "$(type -P true)" "${REP_TMP}/${name}/true"
done
rep_record -e sched:sched_process_exec -- \
	bash -c "cd ${REP_TMP}; a/true; bb/true; a/true; bb/true; a/true; :"
rep_same "strings of any length" $'3 a/true\n2 bb/true' \
	"$(rep_rows -F sample -s filename | grep true)"

rep_rename "a long name" short "another one" short
rep_same "bytes after the end of a string" "2 short" "$(rep_rows -F sample -s newcomm | grep short)"

# The child's name follows the parent's, and may be at any offset.
rep_need sched:sched_process_fork
# shellcheck disable=SC2016
rep_record -e sched:sched_process_fork -- \
	bash -c 'for n in a bbb a ccccc bbb a; do printf $n > /proc/self/comm; (:); done'
rep_same "strings at any offset" $'3 a\n2 bbb\n1 ccccc' "$(rep_rows -F sample -s child_comm)"

rep_done
