#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf list --cgroups: cgroup selectors and labels (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")"/lib/cgroup.sh

cg_init

# Names that no other cgroup of this machine has
unit=${CG_ROOT}
id=$(head -c 32 /dev/urandom | od -An -tx1 | tr -d ' \n')
uid=${id:32:8}-${id:40:4}-${id:44:4}-${id:48:4}-${id:52}
pod=kubepods/burstable/pod${uid}
cg_mk a/b ns/inner "my app" "job[1]" $'esc\e[2J' "${unit}\\x2dy.service" "${pod}/${id}"

# selects NAME SELECTOR...
selects() {
	local expected=/${CG_ROOT}/$1

	shift
	cg_check "$*" [ "$(perf list --cgroups "$@")" = "${expected}" ]
}

# says TEXT COMMAND...: the command fails with that text.
says() {
	local text=$1

	shift
	cg_check_not "refused" "$@" 2> "${CG_TMP}/err"
	cg_check "says '${text}'" grep -qF -- "${text}" "${CG_TMP}/err"
}

test_forms() {
	cg_check "all, as find sees them" [ "$(perf list --cgroups | grep -c "^/${CG_ROOT}")" = \
					    "$(find "${CG_MNT}/${CG_ROOT}" -type d | wc -l)" ]
	selects a/b "${CG_MNT}/${CG_ROOT}/a/b/"
	selects "my app" "0::/${CG_ROOT}/my app"
	selects "job[1]" "${CG_ROOT}/job[1]"
	selects a/b "/${CG_ROOT}/a/(b|c)"
	selects 'esc\x1b[2J' "${CG_ROOT}/esc\\x1b[2J"
	selects "${unit}\\x2dy.service" "${unit}-y.service"
	selects "${pod}/${id}" "${id:0:12}"
	selects "${pod}" "pod:${uid:0:8}"
	selects a "cgroup:$(stat -c %i "${CG_MNT}/${CG_ROOT}/a")"
	# shellcheck disable=SC2016
	cg_check "pid:" [ "$(cg_run a/b bash -c 'perf list --cgroups "pid:$$"')" = \
			  "/${CG_ROOT}/a/b" ]
	says "Nearest: /${CG_ROOT}/my app" perf list --cgroups "${CG_ROOT}/my ap"
	says "Nearest: container:${id}" perf list --cgroups "container:${id:0:11}x"
}

test_tenants() {
	cg_mk "${pod}/${id}/inner-${unit}.service" "user/own-${unit}.service"
	chown 65534 "${CG_MNT}/${CG_ROOT}/user"
	says "is not the host's" perf list --cgroups "unit:inner-${unit}"
	says "is not the host's" perf list --cgroups "unit:own-${unit}"
	cg_check "shown below its owner" \
		[ "$(perf list --cgroups "${CG_ROOT}/.*/inner-.*" --cgroup-format=short)" = \
		  "container:${id:0:12}/inner-${unit}.service" ]
}

test_limits() {
	says "back-reference" perf list --cgroups '(|)(\1\1)*'
	says "too complex" perf list --cgroups 'a{1,32767}'
	printf '%0200000d' 0 | tr 0 '(' > "${CG_TMP}/list"
	says "too complex" perf list --cgroups "@${CG_TMP}/list"
}

# In a mount namespace
check_pod_name() {
	mount -t tmpfs none /var/log && mkdir -p "/var/log/pods/shop_web-1_$1" &&
		[ "$(perf list --cgroups --cgroup-format=short "pod:$1")" = pod:shop/web-1 ] &&
		[ "$(perf list --cgroups pod:shop/web-1)" = "$2" ]
}

test_namespace() {
	local list="/../a,0::/inner,/../../${CG_ROOT}/a/b"

	cg_check "with the host's mount" \
		[ "$(cg_run ns unshare -C perf list --cgroups "${list}")" = \
		  "$(printf "/${CG_ROOT}/%s\n" a ns/inner a/b)" ]
	cg_check "with its own" [ "$(cg_contain ns perf list --cgroups | xargs)" = "/ /inner" ]
	says "Mount the host's" cg_contain ns perf list --cgroups /../a
	says "Mount the host's" cg_contain ns perf list --cgroups "pid:$$"
}

export -f check_pod_name

test_forms
test_tenants
test_limits
cg_check "a pod's name" unshare -m bash -c "check_pod_name ${uid} /${CG_ROOT}/${pod}"
test_namespace
cg_done
