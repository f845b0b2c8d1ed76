#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: mem and snoop in --fields

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_record -d -e page-faults -c 1 -- true

rep_same "mem alone" "Overhead Memory access" "$(rep_columns --mem-mode -F overhead,mem)"
rep_same "keys of -s" "Memory access Snoop Samples" \
	"$(rep_columns --mem-mode -s snoop,mem -F mem,snoop,sample)"
rep_same "memory is the breakdown" "Other" "$(rep_columns --mem-mode -F memory)"
rep_same "so is mem beside another" "Other Other" "$(rep_columns --mem-mode -F mem,snoop)"

rep_done
