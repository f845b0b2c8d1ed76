#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# For tests of the rows that perf report prints.  A test records once with
# rep_record, makes its checks, which carry on after a failure, and ends with
# rep_done.  The recording is in REP_DATA, in the scratch directory REP_TMP.

rep_err=0
REP_TMP=$(mktemp -d /tmp/__perf_test.report.XXXXXX)
REP_DATA=${REP_TMP}/perf.data
trap 'rm -rf "${REP_TMP}"' EXIT
trap 'exit 1' INT TERM

rep_skip() {
	echo "[Skip] $*"
	exit 2
}

rep_done() {
	exit "${rep_err}"
}

# rep_need EVENT: skip the test unless this tracepoint can be recorded and read.
rep_need() {
	perf check feature -q libtraceevent || rep_skip "needs libtraceevent"
	perf record -q -B -N --no-bpf-event -o /dev/null -e "$1" true > /dev/null 2>&1 ||
		rep_skip "cannot record $1"
}

# rep_record OPTIONS... -- COMMAND...
rep_record() {
	perf record -q -B -N --no-bpf-event -o "${REP_DATA}" "$@" > /dev/null && return
	echo "[Fail] perf record $*"
	exit 1
}

# rep_rename NAME...: record a task that takes each of these names in turn.
rep_rename() {
	rep_need task:task_rename
	# shellcheck disable=SC2016
	rep_record -e task:task_rename -- \
		bash -c 'for name; do printf %s "${name}" > /proc/self/comm; done' - "$@"
}

# Drop empty lines and leave one space between words.
rep_squeeze() {
	awk 'NF { $1 = $1; print }'
}

rep_report() {
	timeout 120 perf report -i "${REP_DATA}" --stdio "$@"
}

# rep_rows OPTIONS...: the rows of a report.
rep_rows() {
	rep_report -q "$@" | rep_squeeze
}

# rep_columns OPTIONS...: the column headings of a report.
rep_columns() {
	rep_report "$@" | awk '/^# \.\.\./ { print substr(last, 2) } { last = $0 }' | rep_squeeze
}

# rep_script OPTIONS...: the samples, one a line.
rep_script() {
	perf script -i "${REP_DATA}" "$@" | rep_squeeze
}

# Each different line once, after the number of times that it came.
rep_count() {
	LC_ALL=C sort | uniq -c | rep_squeeze
}

# rep_same WHAT EXPECTED ACTUAL: the two must be equal, and not empty.
rep_same() {
	if [ -n "$2" ] && [ "$2" = "$3" ]; then
		echo "[Ok] $1"
	else
		printf '[Fail] %s\nexpected:\n%s\nactual:\n%s\n' "$1" "$2" "$3"
		rep_err=1
	fi
}

# rep_refused MESSAGE COMMAND...: it must say this and fail, not by a signal.
rep_refused() {
	local message=$1 out ret=0

	shift
	out=$("$@" 2>&1 < /dev/null) || ret=$?
	if [[ ${ret} == 0 || (${ret} -gt 129 && ${ret} -lt 160) || ${out} != *"${message}"* ]]; then
		printf '[Fail] %s: exit status %d, expected "%s" in:\n%s\n' \
			"$*" "${ret}" "${message}" "${out}"
		rep_err=1
	else
		echo "[Ok] ${message}"
	fi
}

# rep_top ROW OPTIONS...: the first row of perf top that matches an extended regex.
rep_top() {
	local row=$1 secs

	shift
	# Its output comes when it ends.  A slow machine gets another, longer run.
	for secs in 2.5 8 30; do
		# It drops a key that comes before it has started.
		(sleep "${secs}"; while printf q; do sleep 0.2; done 2> /dev/null) |
			timeout 120 perf top --stdio -d 1 "$@" > "${REP_TMP}/top" 2>&1
		rep_squeeze < "${REP_TMP}/top" | grep -aE -m 1 "${row}" && return
	done
}
