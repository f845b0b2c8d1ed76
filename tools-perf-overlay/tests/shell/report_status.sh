#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: errors end in a non-zero exit status

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_record -e page-faults -c 1 -- true

rep_refused "Unknown --sort key" rep_report -s nope
rep_refused "Unknown --fields key" rep_report -F nope
rep_refused "no mem data" rep_report --mem-mode
rep_refused "no branch data" rep_report -b
rep_refused "can't be used together" rep_report --stats --tasks

rep_done
