#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: hierarchy of a recording with call chains

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_record -g -e page-faults -c 1 -- bash -c 'env true; sleep 0'

rep_same "no Children column" "Overhead Command / Shared Object" \
	"$(rep_columns -g none -H -s comm,dso)"
rep_same "commands by their totals" "$(rep_script -G -F comm | rep_count | sort -s -k 1,1nr)" \
	"$(rep_report -q -g none -H -n -s comm,dso | awk '/^ ? ? ? ?[0-9]/ { print $2, $3 }')"

rep_done
