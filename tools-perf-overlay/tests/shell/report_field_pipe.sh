#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: tracepoint fields in a pipe

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_need task:task_rename
# shellcheck disable=SC2016
perf record -q -B -N --no-bpf-event -o - -e task:task_rename -- \
	bash -c 'for name in a b a b a; do printf ${name} > /proc/self/comm; done' > "${REP_DATA}"

piped() {
	# shellcheck disable=SC2002
	cat "${REP_DATA}" | perf report -i - "$@"
}

rep_same "-s" $'3 a\n2 b' "$(piped -q -F sample -s sample,newcomm | rep_squeeze | sed 2q)"
rep_same "-F" $'3 a\n2 b' "$(piped -q -F 'sample,new*' | rep_squeeze | sed 2q)"
rep_same "-H" $'3 a\n2 b\n1 bash' \
	"$(piped -q -H -F sample -s sample,newcomm,oldcomm | rep_squeeze | sed 3q)"
rep_same "the default key" "Overhead Trace output" "$(rep_columns)"
rep_refused "Unknown --sort key" piped -s nope

rep_done
