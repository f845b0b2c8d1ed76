#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: breakdown fields in --sort

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_record -d -e page-faults -c 1 -- true

for key in op cache memory dtlb; do
	rep_same "-s ${key}" "100.00% 100.0%" "$(rep_rows --mem-mode -s "${key}")"
	rep_refused "Invalid --sort key" rep_report -s "${key}"
done

rep_done
