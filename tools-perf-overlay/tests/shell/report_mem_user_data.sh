#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: user memory that the kernel accesses

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

[ "$(id -u)" = 0 ] || rep_skip "needs root"
[[ $(uname -m) != @(s390*|sparc*) ]] || rep_skip "the kernel has its own address space"

# It is the kernel that first touches the buffer.
rep_record -d -e page-faults:k -c 1 -- dd if=/dev/zero of=/dev/null bs=1M count=1 status=none
rep_same "the buffer is anonymous memory" anon "$(rep_rows --mem-mode -F sample,dso_daddr |
	awk '$2 == "anon" { print $2 }')"

rep_done
