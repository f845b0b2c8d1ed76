#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: numbers in tracepoint fields are in order

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_need raw_syscalls:sys_exit
rep_record -e raw_syscalls:sys_exit -- \
	bash -c 'cat /nonexistent 2> /dev/null; head -c 255 /dev/zero; head -c 832 /dev/zero'

rep_same "negative, small and large" \
	"$(rep_script -F trace | awk '{ print $NF }' | rep_count | sort -k 2,2n)" \
	"$(rep_rows -F sample -s sys_exit.ret)"

rep_done
