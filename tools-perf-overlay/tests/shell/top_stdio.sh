#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf top --stdio in a script (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/top.sh
. "$(dirname "$0")/lib/top.sh"

cg_init
perf check feature -q libelf || cg_skip "needs libelf"
cg_mk job

cg_spawn job bash -c 'while ((SECONDS < 600)); do :; done'
pid=$!
start=${SECONDS}
top_start -e cpu-clock -H -s comm,sym -p "${pid}"
cg_check "a tree has whole symbols" top_shows '^ {6,}[0-9.]+% +\[\.\] execute_command_internal'
top_stop
cg_check "no menu at the end of input" top_never_showed 'Mapped keys'
cg_check_range "one screen a second" "$(top_nr_screens)" 2 $((SECONDS - start + 2))
cg_kill job

# All samples come in one burst, and no event follows it.
mkfifo "${CG_TMP}/go"
exec 3<> "${CG_TMP}/go"
cg_spawn job bash -c 'read -r -u 3; printf -v x "%100000s" ""; read -r -u 3'
pid=$!
top_start -e page-faults -c 1 -s comm -p "${pid}"
echo >&3
cg_check "the last samples of an idle task" top_shows '% +bash'
top_stop

cg_check "a bad sort key is an error" top_refuses 'Unknown --sort key' -s nope
cg_check "a bad mix of options is an error" top_refuses 'must be used with' --stitch-lbr

cg_done
