#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: the cacheline and cacheline_offset keys

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_record -d -e page-faults -c 1 -- sh -c "perf test -w sharing > ${REP_TMP}/lines"
read -r _ shared _ < "${REP_TMP}/lines"

rep_same "cacheline is dcacheline" "$(rep_rows --mem-mode -s dcacheline)" \
	"$(rep_rows --mem-mode -s cacheline)"
rep_same "offsets in a line" "[s] ${shared} 0x0 1"$'\n'"[s] ${shared} 0x8 1" \
	"$(rep_rows --mem-mode -F cacheline,cacheline_offset,sample | grep "${shared}")"
rep_refused "Invalid --sort key" rep_report -s cacheline_offset

rep_done
