#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: the trace view beside a dummy event

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_need task:task_rename
rep_record -e task:task_rename -e dummy -- env true
rep_same "a tracepoint" "Overhead Trace output" "$(rep_columns)"

rep_record -e page-faults -c 1 -e dummy -- env true
rep_same "another event" "Overhead Command Shared Object Symbol" "$(rep_columns)"

rep_done
