#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: --group-by

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

# Ten renames with that of the exec.  The largest row is not in the largest group.
rep_rename x a y a z a b b b

rep_same "groups by total, rows by weight" "\
30.00% 33.33% 1 a x
30.00% 33.33% 1 a y
30.00% 33.33% 1 a z
30.00% 66.67% 2 b b
30.00% 33.33% 1 b a" \
	"$(rep_rows --group-by newcomm -F overhead_group,overhead_in_group,sample -s oldcomm |
	   sed 5q)"

rep_same "the default columns" "Group In-group Overhead newcomm oldcomm" \
	"$(rep_columns --group-by newcomm -s oldcomm)"
rep_same "with a separator" "b,b,66.67%" \
	"$(rep_rows -t , --group-by newcomm -F newcomm,oldcomm,overhead_in_group |
	   tr -d ' ' | sed -n 4p)"
rep_same "a filter changes the totals" $'20.00% 100.00% 2 b b\n10.00% 100.00% 1 a x' \
	"$(rep_rows --group-by newcomm -F overhead_group,overhead_in_group,sample -s oldcomm \
		    --comms b,x)"
rep_same "in a hierarchy" $'100.00% 3 b\n66.67% 2 b\n33.33% 1 a' \
	"$(rep_rows -H --group-by newcomm -F overhead_in_group,sample -s oldcomm | sed -n 5,7p)"

rep_same "a key with one value stays" "Group In-group Overhead Command newcomm" \
	"$(rep_columns --group-by comm -s newcomm --comms b)"

rep_refused "Unknown --group-by key" rep_report --group-by nope
rep_refused "is a value" rep_report --group-by overhead
rep_refused "needs a key" rep_report --group-by ,
rep_refused "need --group-by" rep_report -F overhead_in_group,comm

(while [ "${SECONDS}" -lt 120 ]; do printf c > /proc/self/comm; sleep 0.05; done) &
pid=$!
rep_same "in perf top" "100.00% 100.00% 100.00% c" \
	"$(rep_top '^(100.00% ){3}c$' -e task:task_rename -i -p "${pid}" \
		   --group-by newcomm -s newcomm)"
kill "${pid}"

cp "${BASH}" "${REP_TMP}/a"
cp "${BASH}" "${REP_TMP}/b"
rep_record -e page-faults:u -c 1 -- sh -c "${REP_TMP}/a -c :; ${REP_TMP}/b -c :"
rep_same "a symbol is in one file" "100.00%" \
	"$(rep_rows --group-by sym -F overhead_in_group,sym -s dso | grep -v ' 0x\| 00000' |
	   cut -d ' ' -f 1 | sort -u)"

rep_done
