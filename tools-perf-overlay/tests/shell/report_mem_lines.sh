#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: cache lines of private and shared memory

# shellcheck source=lib/report.sh
. "$(dirname "$0")/lib/report.sh"

rep_record -d -e page-faults -c 1 -- sh -c "perf test -w sharing > ${REP_TMP}/lines"
read -r anon shared copy file < "${REP_TMP}/lines"
rows=$(rep_rows --mem-mode -F sample,dcacheline)

rep_same "private memory" "1 [.] ${anon}"$'\n'"1 [.] ${anon}" "$(grep "${anon}" <<< "${rows}")"
rep_same "a private mapping of a file" "1 [.] ${copy}"$'\n'"1 [.] ${copy}" \
	"$(grep "${copy}" <<< "${rows}")"
rep_same "shared memory" "2 [s] ${shared}" "$(grep "${shared}" <<< "${rows}")"
rep_same "a file at two addresses" "2 [s] ${file}" "$(grep "${file}" <<< "${rows}")"

rep_done
