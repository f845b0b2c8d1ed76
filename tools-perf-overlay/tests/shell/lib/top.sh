#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run perf top --stdio in the background and read its screens.  It builds on
# cgroup.sh: perf top runs in the cgroup "top", so that it is always cleaned up.

# top_start ARG...: the screen is TOP_COLUMNS wide, 200 by default.
top_start() {
	[[ " $* " = *" -c "* ]] || set -- -F 499 "$@"
	: > "${CG_TMP}/top.out"
	cg_mk top
	LINES=50 COLUMNS=${TOP_COLUMNS:-200} cg_exec top perf top --stdio -d 1 "$@" \
		< /dev/null >> "${CG_TMP}/top.out" 2> "${CG_TMP}/top.err" &
	top_pid=$!
	top_wait_screens 1
}

top_stop() {
	kill -TERM "${top_pid}"
	wait "${top_pid}"
}

top_nr_screens() {
	grep -c PerfTop: "${CG_TMP}/top.out"
}

# top_screen: the latest one.
top_screen() {
	awk '/PerfTop:/ { s = "" } { s = s $0 "\n" } END { printf "%s", s }' "${CG_TMP}/top.out"
}

# top_wait_screens N: wait until N more have been drawn.
top_wait_screens() {
	local goal=$(($(top_nr_screens) + $1))

	while [ "$(top_nr_screens)" -lt "${goal}" ]; do
		if ! kill -0 "${top_pid}" 2> /dev/null; then
			cat "${CG_TMP}/top.err"
			cg_fail "perf top has exited"
			cg_done
		fi
		sleep 0.1
	done
}

# top_shows REGEX [N]: a line matches, now or within N refreshes.
top_shows() {
	local left=${2:-5}

	# Under emulation it takes many seconds to load the first symbols.
	[ -z "${PERF_TEST_SLOW}" ] || left=$((left * 12))

	until top_screen | grep -E -- "$1" > /dev/null; do
		if [ $((left--)) = 0 ]; then
			top_screen
			return 1
		fi
		top_wait_screens 1
	done
}

# top_refuses REGEX ARG...: perf top fails at once, with a message that matches.
top_refuses() {
	local regex=$1 ret=0

	shift
	timeout 60 perf top --stdio "$@" < /dev/null > /dev/null 2> "${CG_TMP}/top.err" || ret=$?
	[ "${ret}" != 0 ] && [ "${ret}" != 124 ] && grep -qE -- "${regex}" "${CG_TMP}/top.err"
}

# top_never_showed REGEX
top_never_showed() {
	! grep -E -- "$1" "${CG_TMP}/top.out"
}

# top_percent REGEX: the sum of the rows that match on the latest screen.
top_percent() {
	top_screen | grep -E -- "$1" | awk '$1 ~ /%$/ { sum += $1 } END { print sum + 0 }'
}
