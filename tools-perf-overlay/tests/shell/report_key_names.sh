#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: keys are taken as whole words

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_record -d -e page-faults -c 1 -- bash -c 'env true'

rep_same "symbol_daddr is not symbol" "Overhead Data Symbol Pid:Command" \
	"$(rep_columns --mem-mode -F overhead,symbol_daddr,pid -s symbol_daddr,pid)"
rep_same "symbol_size is not split by symbol" "$(rep_rows -F sample,symbol_size | sort)" \
	"$(rep_rows -F sample -s symbol_size | sort)"

long=symbol$(printf ',comm%.0s' {1..30}),dso
rep_same "a long list" "Overhead Symbol Command Shared Object IPC [IPC Coverage]" \
	"$(rep_columns -s "${long}")"
rep_same "a long list in perf mem" "$(rep_rows --mem-mode -n -s "${long}")" \
	"$(perf mem report -i "${REP_DATA}" --stdio -q -s "${long}" | rep_squeeze)"

rep_need raw_syscalls:sys_exit
rep_record -g -e raw_syscalls:sys_exit -- true
rep_same "common_type is not type" "Children Self common_type" \
	"$(rep_columns -g none -s common_type)"

rep_done
