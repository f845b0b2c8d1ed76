#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lock contention: keys, views and recordings by cgroup (exclusive)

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

# refuses TEXT OPTION...: perf must fail, and for the reason that has this text.
refuses() {
	cg_check_not "${*:2} is refused" perf lock con "${@:2}" 2> "${messages}"
	cg_check "for its reason" grep -qe "$1" "${messages}"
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

	lock_run -abtoj -F wait_p50 -Y mutex -G "${CG_ROOT}/pod/a" -- "${workload[@]}"
	cg_check_range "with -t and -o" "$(json '.[0] | select(.comm == "lock-waiter" and
		(.holder | startswith($root))) | .wait_p50_ns')" 1e3 "$(timed 1 max_ns)"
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
	lock_run -abgj -M 4 --histogram -Y mutex -G "${CG_ROOT}/many" -- \
		"${contend[@]}" pipe 0.3 "${roles[@]}"
	for i in $(seq 10); do
		timed=$((timed + $(timed "${i}" total_ns)))
	done
	cg_check_near "a full map loses no time" "$(total true)" "${timed}" 20
	cg_check_range "the rest is in [other]" "$(total '.cgroup == "[other]"')" 1 "${timed}"
	cg_check "with a remedy" grep 'raise -M' "${messages}"
	cg_check "and with its distribution" test "$(json '.[] | select(.cgroup == "[other]") |
		([.histogram[].count] | add) == .contended')" = true

	# The load ends well before the run does.
	set -- -M 4 -Y mutex -G "${CG_ROOT}/many" -I 200 -- \
		bash -c '"$@" && sleep 0.5' - "${contend[@]}" pipe 0.3 "${roles[@]}"
	lock_run -abgj "$@"
	cg_check "losses are told in their intervals" test "$(json '.[-1].summary as $all |
		[.[] | select(.interval and .summary.lost_rows > 0)] |
		.[0].interval < $all.duration_ns / 1e9 - 0.2 and
		([.[].summary.lost_rows] | add) == $all.lost_rows')" = true
	cg_check "and as text" grep -E '^# [0-9.]+: Warning: .*raise -M' "${messages}"
}

test_messages() {
	lock_run -abv --lock-cgroup -x, -G "${CG_ROOT}" -- "${workload[@]}"
	cg_check "the debug footer" grep -Ex "# debug: total=$(sum 1 '^[0-9]'), bad=0, \
bad_task=0, bad_stack=0, bad_time=0, bad_data=0" "${out}"

	perf lock con -abgjv -L mmap_lock,no_such_lock true 2> "${out}"
	cg_check "messages are inside of JSON" \
		grep no_such_lock <(json '.[-1].summary.warnings[]')
	perf lock con -bgj sleep 0 2> "${out}"
	cg_check "also those of the rest of perf" \
		grep system-wide <(json '.[-1].summary.warnings[]')
	cg_check_not "an error" perf lock con -abgj -L no_such_lock true 2> "${out}"
	cg_check "is still told" grep -q '^No lock matches' "${out}"
}

# perf is in a cgroup namespace at "ns", and the workload is outside of it.
test_namespace() {
	local load

	cg_mk ns
	timeout 60 "${contend[@]}" pipe 60 "$(role hog hold=20,pause=1000)" \
		"$(role pod/a pause=1000)" "$(role ns pause=1000)" &
	load=$!
	until grep -q . "${CG_MNT}/${CG_ROOT}/ns/cgroup.procs" || ! kill -0 "${load}"; do
		sleep 0.05
	done

	cg_run ns unshare -C perf lock con -abgj -Y mutex -G /../pod/a -- sleep 0.3 2> "${out}"
	cg_check_range "the host's mount names the outside" \
		"$(total '.cgroup == $root + "/pod/a"')" 1e7 1e12

	cg_contain ns perf lock con -abgj -Y mutex -- sleep 0.3 2> "${out}"
	cg_check_range "its own names the inside" "$(total '.cgroup == "/"')" 1e7 1e12
	cg_check_range "and has ids for the rest" "$(total '.cgroup | test("^cgroup:")')" 1e7 1e12
	cg_check "with a hint" grep "Mount the host's" <(json '.[-1].summary.warnings[]')

	kill "${load}"
	wait "${load}" || true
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

# Without the holder's events, its hold must not pass for a slow wakeup.
test_partial_recording() {
	local data=${CG_TMP}/partial.data

	perf lock record -C 1 -o "${data}" -- "${contend[@]}" pipe 0.3 \
		"$(role hog hold=20,pause=1000,cpu=0)" "$(role pod/a pause=1000,cpu=1)" \
		&> /dev/null
	if ! grep -q btf_trace_contended_release /sys/kernel/btf/vmlinux; then
		refuses contended_release -i "${data}" -go
		return
	fi
	lock_run -i "${data}" -goj -Y mutex -G "${CG_ROOT}/pod/a"
	cg_check_near "holders that were not recorded are unknown" \
		"$(total '.holder == "[unknown]"')" "$(total true)" 10
	cg_check "with a remedy" grep -q 'record with -a' "${out}" "${messages}"

	perf record -qag -e 'lock:conten*' -o "${data}" -- "${workload[@]}" > /dev/null
	refuses "no cgroups" -i "${data}" -s holder_caller

	perf lock record -qa -G "${CG_ROOT}/pod/a" -o "${data}" -- "${workload[@]}" &> /dev/null
	lock_run -i "${data}" -goj -Y mutex
	cg_check "a recording of one cgroup lacks holders too" grep -q 'without -C and -G' "${out}"
}

test_pipe() {
	perf lock record -a -o - -- "${workload[@]}" 2> "${CG_TMP}/stderr" |
		perf lock con -i - -q -x, -t -F wait_total -Y mutex -G "${CG_ROOT}/pod/a" \
		2> "${out}"
	cp "${CG_TMP}/stderr" "${timings}"
	cg_check_near "-t -G in a pipe" "$(sum 1 lock-waiter)" "$(timed 1 total_ns)" 20
}

test_old_recording() {
	local data=${CG_TMP}/old.data

	perf record -q -R -c 1 -e lock:contention_begin,lock:contention_end -o "${data}" \
		-- "${workload[@]}" > /dev/null
	lock_run -i "${data}" -j -s thread,type
	cg_check_range "an old recording opens" "$(total '.comm == "lock-waiter"')" 1e8 1e12
	refuses "no cgroups" -i "${data}" -g
	refuses "no cgroups" -i "${data}" -G/
	refuses "no cgroups" -i "${data}" -s holder
	refuses "no call stacks" -i "${data}" -s caller
}

test_refusals() {
	refuses "key 'nope'" -ab -s nope true
	refuses "key ''" -ab -s cgroup, true
	refuses "field 'nope'" -abg -F nope true
	refuses "field 'nope'" -abg -k nope true
	refuses "one output format" -ab -j -x, true
	refuses "--folded cannot" -ab --folded -H true
	refuses "needs -I" -abg --interval-clear true
	refuses "needs -G" -ab --cgroup-exact true
	refuses "needs the key" -ab -s type --cgroup-depth 1 true
	refuses "needs -o" -abg --holder-method owner true
	refuses "'release' or 'owner'" -abgo --holder-method nope true
	refuses "No space left" -abgj --output /dev/full true
}

# The stacks of the first workloads fill the map, and must make room for the last.
test_stacks_are_freed() {
	lock_run -abj -s caller -M 4 -I 50 -Y mutex,rwsem -G "${CG_ROOT}/pod/a" -- bash -c '
		for kind in mutex rwsem mmap_lock; do
			perf test -w lock_contend "${kind}" 0.1 "cpu=0,$0" "cpu=1,$0" \
				"hold=4096,read,$0"
		done
		"$@"' "cgroup=${CG_MNT}/${CG_ROOT}/pod/a" "${workload[@]/0.3/0.6}"
	cg_check_range "stacks are freed" "$(total '.caller | startswith("pipe_ioctl")')" 1e7 1e12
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
test_stacks_are_freed
test_messages
test_namespace
test_recording
test_partial_recording
test_pipe
test_old_recording
test_refusals
cg_done
