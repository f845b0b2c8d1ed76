#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: the trace view of an event group

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_need task:task_newtask
rep_record -e '{task:task_rename,task:task_newtask}' -- \
	bash -c 'env true; env true; for i in 1 2 3; do printf other > /proc/self/comm; done'

# Leaks and double frees show in the exit status under AddressSanitizer.
rep_report -q -F sample,trace > "${REP_TMP}/rows"
rep_same "exit status" 0 $?
rep_same "each sample is counted once" "$(rep_script -F tid | wc -l)" \
	"$(awk '{ sum += $1 + $2 } END { print sum }' "${REP_TMP}/rows")"

rep_done
