#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: a field name beats an abbreviated key

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_need raw_syscalls:sys_exit
rep_record -e raw_syscalls:sys_exit -- head -c 255 /dev/zero

rep_same "ret is the field" "Overhead ret" "$(rep_columns -s ret)"
rep_same "other abbreviations stay" "Overhead Symbol" "$(rep_columns -s sym)"

rep_rename other
rep_same "a whole key beats the field" "Overhead Pid:Command" "$(rep_columns -s pid)"

rep_done
