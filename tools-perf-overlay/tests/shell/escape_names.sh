#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names of tasks and cgroups stay text in script, trace and data convert (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")"/lib/cgroup.sh

cg_init
name=$'\e[2J"\303\251\377'
shown=$'\\x1b[2J"\303\251\\xff'
data=${CG_TMP}/perf.data
out=${CG_TMP}/out
cg_mk "${name}"
cp "$(type -P sleep)" "${CG_TMP}/${name}"
# shellcheck disable=SC2016
work=(bash -c 'echo 0 > "$0" && exec "$1" 0.01' "${CG_MNT}/${CG_ROOT}/${name}/cgroup.procs"
      "${CG_TMP}/${name}")

# shows WHAT TEXT COMMAND...: the output has the text, and no escape character.
shows() {
	"${@:3}" > "${out}" 2>&1 || cg_fail "${*:3}"
	cg_check "$1" grep -qaF -- "$2" "${out}"
	cg_check_not "$1: nothing raw" grep -qa $'\e' "${out}"
}

perf record -q -B -e faults -c 1 --all-cgroups -o "${data}" -- "${work[@]}"
shows "comm" " ${shown} " perf script -i "${data}" -F comm,tid
shows "cgroup" "/${CG_ROOT}/${shown}" perf script -i "${data}" -F cgroup
shows "records" "exec: ${shown}:" perf script -i "${data}" -F tid --show-task-events \
	--show-cgroup-events
shows "files" "/${shown})" perf script -i "${data}" -F ip,sym,dso --show-mmap-events
shows "mappings" "/${shown}" perf report -i "${data}" --mmaps

perf data convert -i "${data}" --to-json "${CG_TMP}/json" 2> /dev/null
cg_check "JSON" grep -qF $'"comm": "\\u001b[2J\\"\303\251\\\\xff"' "${CG_TMP}/json"

if perf check feature -q libtraceevent; then
	shows "trace" "prev_comm: \"${shown}\"" perf trace -e sched:sched_switch -- "${work[@]}"
	perf record -q -B -e sched:sched_switch -o "${data}" -- "${work[@]}"
	shows "tracepoint" "${shown}" perf script -i "${data}" -F trace

	cp "${CG_TMP}/${name}" "${CG_TMP}/"$'x\ny'
	perf record -q -B -e task:task_rename -o "${data}" -- env "${CG_TMP}/"$'x\ny' 0
	shows "no forged line" 'newcomm=x\x0ay' perf script -i "${data}" -F trace
fi
cg_done
