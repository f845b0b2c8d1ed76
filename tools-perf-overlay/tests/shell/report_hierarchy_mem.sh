#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: hierarchy of memory keys

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_record -d -e page-faults -c 1 -- true

rep_same "mem is a level" "Overhead Memory access / Data Cacheline" \
	"$(rep_columns --mem-mode -H -s mem,dcacheline)"
rep_same "mem and snoop are two levels" "Overhead Memory access / Snoop" \
	"$(rep_columns --mem-mode -H -s mem,snoop)"
rep_same "one row has all the samples" "$(rep_script -F tid | wc -l) N/A" \
	"$(rep_rows --mem-mode -H -F sample -s mem,dcacheline | sed -n 1p)"

rep_done
