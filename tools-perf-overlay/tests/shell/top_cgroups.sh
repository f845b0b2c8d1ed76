#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf top -G, on cgroups that come and go (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/top.sh
. "$(dirname "$0")/lib/top.sh"

cg_init
r=${CG_ROOT}
cg_mk pod/a pod/b idle other

# spin CGROUP NAME: be busy under that name.
spin() {
	ln -sf "$(command -v bash)" "${CG_TMP}/$2"
	cg_spawn "$1" nice "${CG_TMP}/$2" -c 'while ((SECONDS < 900)); do :; done'
}

spin pod/a in-a
spin pod/b in-b
spin other in-other

top_start -G "${r}/pod/a"
cg_check "the default event" top_shows '% +bash +\[\.\] '
cg_check "the header names the selection" top_shows "PerfTop:.*cgroup: ${r}/pod/a,"
top_stop

top_start -G "${r}/pod/a,${r}/pod/b,${r}/idle" -e cpu-clock -s +cpu
cg_check "one event: the first cgroup" top_shows "% +/${r}/pod/a +in-a "
cg_check "one event: the second cgroup" top_shows "% +/${r}/pod/b +in-b "
top_stop
cg_check "not the idle one, and no other" top_never_showed "^ *[0-9.]+% .*(/idle|in-other)"

top_start -e cpu-clock -e task-clock -e cpu-clock:u -G "${r}/pod/a,,${r}/pod/b" -s comm
cg_check "paired: the last event has samples" top_shows '% +in-b'
cg_check "paired: no cgroup is the whole machine" top_shows '% +in-other'
# The first samples may be from before each of the three has had a CPU.
for _ in $(seq 30); do
	top_wait_screens 1
	tables=$(top_screen |
		awk '/^[^ ]+, cgroup: / { label = $NF } /% +in-/ { print label, $NF }' | sort)
	[ "$(wc -l <<< "${tables}")" -lt 5 ] || break
done
top_stop
cg_check "paired: each under its label" [ "${tables}" = "all in-a
all in-b
all in-other
${r}/pod/a in-a
${r}/pod/b in-b" ]

top_start -e cpu-clock -G "${r}/pod,${r}/other" --cgroup-depth 2 -H -s cgroup,comm
cg_check "a tree: the children are rolled up" top_shows "^ {1,4}[0-9.]+% +/${r}/pod *\$"
cg_check "a tree: their commands" top_shows '^ {6,}[0-9.]+% +in-b'
top_stop

# No kernel samples: loading the symbols for the first one holds up several screens.
top_start -e cpu-clock:u -G "${r}/pod/a,${r}/pod,${r}/new.*" -s cgroup,comm
cg_check "descendants have their own paths" top_shows "% +/${r}/pod/b +in-b"
cg_check "what has not matched is named" top_shows "no match yet: ${r}/new"
cg_rm pod
cg_mk pod/a new-1
spin pod/a in-again
spin new-1 in-new
cg_check "a cgroup that was made again" top_shows "% +/${r}/pod/a +in-again" 2
cg_check "a new match" top_shows "% +/${r}/new-1 +in-new" 2
top_stop
cg_check "still no other" top_never_showed in-other
cg_kill ""

cg_check "--all-cgroups is refused" top_refuses 'cannot be used together' -G / --all-cgroups
cg_check "a wrong name is refused" top_refuses "no cgroup matches" -G "${r}/idle2"

top_start -e cpu-clock -G "${r}/never.*"
cg_check_not "a pattern that never matched fails at the end" top_stop

cg_done
