#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: flame graphs and folded stacks by cgroup

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/flame.sh
. "$(dirname "$0")/lib/flame.sh"

cg_init
flame_init
cd "${CG_TMP}" || exit 1

odd=$'<!--<script>&"\\\xff\e[2J'
cg_mk a "${odd}"
cp "$(type -P true)" '<b>'

record() {
	# shellcheck disable=SC2016
	perf record -q -B -N --no-bpf-event "$@" -- bash -c \
		'for cg; do (echo 0 > "${cg}/cgroup.procs"; exec "./<b>"); done' - \
		"${CG_MNT}/${CG_ROOT}/"{a,"${odd}"}
}

record -e page-faults:u -c 1 -g --all-cgroups -o perf.data
record -e page-faults:u,minor-faults:u -c 1 -o - > plain.data

# What perf script makes of the same samples, with all that has no symbol as "[]".
script_stacks() {
	perf script --no-inline -F cgroup,comm,ip,sym | awk '
		function flush() { if (root) count[root stack]++; root = stack = "" }
		/^\t/ { sub(/^\t *[0-9a-f]+ /, ""); stack = ";" $0 stack; next }
		NF { flush(); root = $2 ";" $1 }
		END { flush(); for (s in count) print s, count[s] }' | merge
}

merge() {
	sed 's/;\[[^];]*\]/;[]/g' |
		awk '{ n = $NF; sub(/ [0-9]+$/, ""); sum[$0] += n }
		     END { for (s in sum) print s, sum[s] }' | sort
}

expected=$(script_stacks)
flame_same "--folded" "${expected}" "$(perf report --no-inline --folded | merge)"
flame_same "-g folded in a pipe" "${expected}" "$(perf report --no-inline -g folded | merge)"
cg_check "-g folded with a value is a table" grep -qE '^[0-9]+ [^ ]' \
	<(perf report --no-children -g folded,0,caller,count -s comm)

perf report --no-inline --flame-graph "${page}" --cgroup-format=path
flame_same "the page" "${expected}" "$(flame_stacks | merge)"
cg_check_not "names are no markup" grep -qE '<!--<|<b>' "${page}"
cg_check_not "it loads nothing" grep -qiE 'https?:|src=|href=|url\(' "${page}"
cg_check "it is UTF-8" iconv -f UTF-8 -t UTF-8 -o /dev/null "${page}"

perf report --flame-graph "${page}" --cgroups "${CG_ROOT}/a" --comms '<b>'
flame_same "filters" "$(grep "^/${CG_ROOT}/a;<b>;" <<< "${expected}" | flame_total)" \
	"$(flame_stacks | flame_total)"

cg_check_not "there are only stacks" grep -vE '^/.* [0-9]+$' \
	<(perf report -g folded --comms '<b>')

perf report -i - --flame-graph "${page}" < plain.data 2> err
cg_check "without cgroups it says how to get them" grep -qF -e --all-cgroups err
cg_check "and so does the page" grep -qF -e --all-cgroups <(flame_jq '.warnings[]')
flame_same "a graph for each event" \
	"$(perf script -i - -F event < plain.data | grep -c minor-faults)" \
	"$(flame_stacks 1 | flame_total)"

# Two stripped files whose faults are at the same addresses, run as one command.
for name in one two; do
	mkdir "${name}"
	cp '<b>' "${name}/${name}"
	ln -s "${name}" "${name}/twin"
done
perf record -q -B -N -e page-faults:u -c 1 -o twins.data -- bash -c 'one/twin; two/twin; :'
flame_same "code without symbols stays its file's" \
	"$(perf script -i twins.data -F ip,sym,dso | grep -c 'unknown.*/two)')" \
	"$(perf report -i twins.data --folded | grep -F '[two]' | flame_total)"

cg_check_not "the recording is no page" perf report --flame-graph perf.data
cg_check "and is still there" test -s perf.data
cg_check_not "a full disk" perf report --flame-graph /dev/full
cg_check_not "no samples" perf report --flame-graph "${page}" --comms nobody
cg_check_not "with a table" perf report --flame-graph "${page}" --hierarchy
cg_done
