#!/bin/bash
# lock contention: keys, views and recordings by cgroup (exclusive)
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/lock.sh
. "$(dirname "$0")/lib/lock.sh"

ODD=$'a,"b" \\x2d;\e'

# json FILTER: over the array of all objects in the report.
json() {
	jq -rs --arg root "/${CG_ROOT}" --arg odd "${ODD}" "$1" "${out}"
}

# total SELECTION: the wait of those rows.
total() {
	json "[.[] | select(.summary == null and ($1)) | .wait_total_ns] | add"
}

test_keys() {
	lock_run -abj -s cgroup,lock,type,caller,thread -G "${CG_ROOT}" -- "${workload[@]}"
	cg_check_near "all keys at once" "$(total '.cgroup == $root + "/pod/a" and
		.type == "mutex" and .comm == "lock-waiter" and
		(.caller | startswith("pipe_")) and (.lock_addr | length > 8)')" \
		"$(timed 1 total_ns)" 20
	cg_check_near "an odd name parses back" "$(total '.cgroup == $root + "/pod/" + $odd')" \
		"$(timed 2 total_ns)" 20
	cg_check "the summary adds up" \
		test "$(json '.[-1].summary.wait_total_ns')" = "$(total true)"

	lock_run -abgj --cgroup-depth 2 -Y mutex -- "${workload[@]}"
	cg_check_near "--cgroup-depth" "$(total '.cgroup == $root + "/pod"')" \
		$(($(timed 1 total_ns) + $(timed 2 total_ns))) 20
}

test_percentiles() {
	lock_run -abgj -F wait_p50 --histogram -Y mutex -G "${CG_ROOT}/pod/a" -- "${workload[@]}"
	cg_check_range "the median is a hold" "$(json '.[0].wait_p50_ns')" 1e7 "$(timed 1 max_ns)"
	cg_check "the histogram has every wait" \
		test "$(json '.[0] | ([.histogram[].count] | add) == .contended')" = true
}

test_folded() {
	lock_run -ab --folded -Y mutex -G "${CG_ROOT}/pod/a" -- "${workload[@]}"
	cg_check "folded stacks" grep -E "^/${CG_ROOT}/pod/a;.*;pipe_ioctl [0-9]+$" "${out}"
}

# A run with many intervals, inside one without.
test_intervals() {
	local whole

	lock_run -abgj -Y mutex -G "${CG_ROOT}/pod" -- \
		perf lock con -abgj -Y mutex -G "${CG_ROOT}/pod" -I 10 --output "${CG_TMP}/parts" \
		-- "${contend[@]}" mutex 0.5 "$(role pod/a cpu=0)" "$(role pod/a cpu=1)"
	whole=$(json '.[-1].summary.contended')
	cp "${CG_TMP}/parts" "${out}"
	cg_check_range "there are intervals" "$(json '[.[].interval] | unique | length')" 4 1e6
	cg_check "they have each of ${whole} waits once" \
		test "$(json '[.[].contended] | add')" = "${whole}"
}

test_full_map() {
	local roles=("$(role hog hold=20,pause=1000)") i timed=0

	for i in $(seq 10); do
		cg_mk "many/${i}"
		roles+=("$(role "many/${i}" pause=1000)")
	done
	lock_run -abgj -M 4 -Y mutex -G "${CG_ROOT}/many" -- "${contend[@]}" pipe 0.3 "${roles[@]}"
	for i in $(seq 10); do
		timed=$((timed + $(timed "${i}" total_ns)))
	done
	cg_check_near "a full map loses no time" "$(total true)" "${timed}" 20
	cg_check_range "the rest is in [other]" "$(total '.cgroup == "[other]"')" 1 "${timed}"
	cg_check "with a remedy" grep 'raise -M' "${messages}"
}

# The recording is made inside a live run.
test_recording() {
	local data=${CG_TMP}/perf.data live

	cg_mk gone
	lock_run -abgj -Y mutex -- perf lock record -a -o "${data}" -- "${workload[@]}" \
		"$(role gone pause=1000)"
	cg_rm gone
	live=$(total '.cgroup == $root + "/gone"')

	lock_run -i "${data}" -gj -Y mutex
	cg_check_near "a recording agrees with BPF" "$(total '.cgroup == $root + "/gone"')" \
		"${live}" 5
	lock_run -i "${data}" -j -I 50 -Y mutex -G "${CG_ROOT}/gone"
	cg_check_near "-G and -I on a recording" "$(total true)" "${live}" 5

	if perf evlist -i "${data}" | grep -q contended_release; then
		lock_run -i "${data}" -goj -Y mutex -G "${CG_ROOT}/gone"
		cg_check_near "holders from a recording" "$(total '.holder == $root + "/hog"')" \
			"$(total '.holder != "[wakeup]"')" 10
	else
		cg_check_not "no holders without releases" perf lock con -i "${data}" -go
	fi

	perf report -i "${data}" -s cgroup --stdio > "${out}" 2> /dev/null
	cg_check "perf report has the paths" grep -q "/${CG_ROOT}/gone" "${out}"
}

test_pipe() {
	perf lock record -a -o - -- "${workload[@]}" 2> "${CG_TMP}/stderr" |
		perf lock con -i - -q -x, -t -F wait_total -Y mutex -G "${CG_ROOT}/pod/a" \
		2> "${out}"
	cp "${CG_TMP}/stderr" "${timings}"
	cg_check_near "-t -G in a pipe" "$(sum 1 lock-waiter)" "$(timed 1 total_ns)" 20
}

test_old_recording() {
	local data=${CG_TMP}/old.data option

	perf record -q -R -c 1 -e lock:contention_begin,lock:contention_end -o "${data}" \
		-- "${workload[@]}" > /dev/null
	lock_run -i "${data}" -j -s thread,type
	cg_check_range "an old recording opens" "$(total '.comm == "lock-waiter"')" 1e8 1e12
	for option in -g -G/ -sholder -scaller; do
		cg_check_not "and refuses ${option}" perf lock con -i "${data}" "${option}"
	done
}

test_refusals() {
	local options

	for options in "-s nope" "-s cgroup," "-g -F nope" "-g -k nope" "-j -x," "--folded -H" \
		"-g --interval-clear" "--cgroup-exact" "-s type --cgroup-depth 1" "-t -o -j" \
		"-g --holder-method owner" "-go --holder-method nope" "-gj --output /dev/full"; do
		# shellcheck disable=SC2086 # several words
		cg_check_not "${options}" perf lock con -ab ${options} true 2> /dev/null
	done
}

cg_init
lock_init
command -v jq > /dev/null || cg_skip "needs jq"
cg_mk hog pod/a "pod/${ODD}"
workload=("${contend[@]}" pipe 0.3 "$(role hog hold=20,pause=1000)" "$(role pod/a pause=1000)"
	  "$(role "pod/${ODD}" pause=1000)")

test_keys
test_percentiles
test_folded
test_intervals
test_full_map
test_recording
test_pipe
test_old_recording
test_refusals
cg_done
