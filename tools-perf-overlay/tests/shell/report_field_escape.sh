#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: odd names in tracepoint fields

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_rename 'a,"b"' $'\e[2J\n'

rep_same "a separator and quotes" '"a,""b""", 1' \
	"$(rep_report -q -t , -F newcomm,sample | grep '^"a')"
rep_same "control characters" '1 \x1b[2J\x0a' "$(rep_rows -F sample,newcomm | grep 2J)"
rep_same "control characters in the trace view" 'newcomm=\x1b[2J\x0a' \
	"$(rep_rows | grep -o 'newcomm=[^ ]*2J[^ ]*')"

rep_done
