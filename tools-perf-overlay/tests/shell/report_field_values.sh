#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: tracepoint fields show whole values

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_rename "my worker" "x newcomm=lie"
rep_same "a name with a space" "1 my worker" "$(rep_rows -F sample -s newcomm | grep my)"
rep_same "a name that imitates a field" "1 x newcomm=lie" \
	"$(rep_rows -F sample -s newcomm | grep lie)"

rep_need syscalls:sys_enter_read
rep_record -e syscalls:sys_enter_read -- dd if=/dev/zero of=/dev/null bs=4660 count=7 status=none
rep_same "a value after a colon" "7 0x00001234" "$(rep_rows -F sample -s count | grep 1234)"

rep_done
