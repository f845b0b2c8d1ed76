#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: hierarchy with --fields in perf top

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

(while [ "${SECONDS}" -lt 120 ]; do :; done) &
pid=$!
comm=$(cat "/proc/${pid}/comm")

row=$(rep_top "^[0-9]+ ${comm}$" -e cpu-clock -p "${pid}" -H --fields sample -s comm,dso)
rep_same "the first level is the command" "${comm}" "${row#* }"
rep_refused "needs a sort key" \
	timeout 60 perf top --stdio -e cpu-clock -p "${pid}" -H --fields sample
kill "${pid}"

rep_done
