#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: symbols of different files in a hierarchy

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

perf check feature -q libelf || rep_skip "needs libelf"
cp "${BASH}" "${REP_TMP}/a"
cp "${BASH}" "${REP_TMP}/b"
rep_record -e page-faults:u -c 1 -- sh -c "${REP_TMP}/a -c :; ${REP_TMP}/b -c :"

rep_same "the first level is as -s sym" "$(rep_rows -F sample -s sym | grep -v ' 0x' | sort)" \
	"$(rep_report -q -H -F sample -s sym,dso | grep -F '[.]' | rep_squeeze |
	   grep -v ' 0x' | sort)"

rep_done
