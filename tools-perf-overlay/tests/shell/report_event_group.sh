#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: tracepoint fields of grouped events

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_need task:task_newtask
rep_record -e '{task:task_rename,task:task_newtask}' -- \
	bash -c 'env true; env true; sleep 0; printf other > /proc/self/comm'

renames=$(rep_script -F trace | sed -n 's/^pid=\([0-9]*\) oldcomm=.*/\1/p' | rep_count)
forks=$(rep_script -F event | grep -c newtask)
children=$(rep_script -F trace | sed -n 's/^pid=\([0-9]*\) comm=.*/\1/p' | rep_count)

rep_same "a field of the leader" "$(printf '%s\n' "${renames}" "${forks}" | sort)" \
	"$(rep_rows -F sample -s task_rename.pid | sort)"
rep_same "a field of both events" "$(printf '%s\n' "${renames}" "${children}" | sort)" \
	"$(rep_rows -F sample -s task_rename.pid,task_newtask.pid | sort)"

rep_done
