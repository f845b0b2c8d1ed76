#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: ways to name tracepoint fields

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_need task:task_rename
rep_record -e task:task_rename -- env true

for key in '*comm' 'task_rename.*comm' 'task:task_rename.???comm' 'ta*:*rename.[on]??comm' \
	   'rename.oldcomm,%1.newcomm' 'oldcomm,*comm,newcomm'; do
	rep_same "${key}" "Overhead oldcomm newcomm" "$(rep_columns -s "${key}")"
done
rep_same "no common fields" "Overhead pid" "$(rep_columns -s '*pid')"
rep_same "common fields" "Overhead common_pid" "$(rep_columns -s 'common_pi*')"

rep_refused "task:task_rename has" rep_report -s 'nope*'
rep_refused "No tracepoint among the events matches 'nope'" rep_report -s nope.pid
rep_refused "/raw" rep_report -s newcomm/cooked

rep_need syscalls:sys_enter_readv
rep_record -e syscalls:sys_enter_read,syscalls:sys_enter_readv -- head -c 1 /dev/zero
rep_same "a name that starts another" "Overhead fd" "$(rep_columns -s sys_enter_read.fd)"
rep_refused "could be several events" rep_report -s enter_read.fd

rep_record -e task:task_rename -e task:task_rename -- env true
rep_same "one tracepoint twice" $'Overhead newcomm\nOverhead newcomm' \
	"$(rep_columns -s task_rename.newcomm)"

rep_done
