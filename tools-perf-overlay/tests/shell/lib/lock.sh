#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# For tests of perf lock contention, on top of cgroup.sh.

# shellcheck disable=SC2034 # for the tests
contend=(perf test -w lock_contend)

lock_init() {
	perf check feature -q bpf_skeletons || cg_skip "needs BPF skeletons"
	perf check feature -q libtraceevent || cg_skip "needs libtraceevent"
	grep -qs btf_trace_contention_begin /sys/kernel/btf/vmlinux ||
		cg_skip "needs a kernel with BTF and lock:contention_begin"
	[ "$(nproc)" -ge 2 ] || cg_skip "needs two CPUs"

	out=${CG_TMP}/out
	messages=${CG_TMP}/messages
	timings=${CG_TMP}/timings
}

# lock_run OPTION...: the report is in $out, and the workload's output in $timings.
lock_run() {
	perf lock contention --output "${out}" "$@" > "${timings}" 2> "${messages}" ||
		cg_fail "perf lock contention $*: $(cat "${messages}")"
}

# lock_con OPTION...: the same with BPF on all CPUs, as CSV without a header.
lock_con() {
	lock_run -ab -q -x, "$@"
}

# role CGROUP SETTINGS: an argument for the lock_contend workload.
role() {
	echo "$2,cgroup=${CG_MNT}/${CG_ROOT}/$1"
}

# sum COLUMN REGEX: over the matching rows of a CSV report.
sum() {
	grep -E -- "$2" "${out}" | awk -F, -v c="$1" '{ s += $c } END { printf "%.0f\n", s }'
}

# timed ROLE calls|total_ns|max_ns: what the workload measured itself.
timed() {
	awk -v r="$1" -v k="$2" '$1 == "role" && $2 == r {
		for (i = 3; i < NF; i++)
			if ($i == k)
				print $(i + 1)
	}' "${timings}"
}

# Whether the kernel traces the waits for this spinlock and its releases, by its own counts.
# Unless spinlocks are paravirtualized, a lone waiter spins short of the tracepoint.
traces_spinlocks() {
	perf stat -x, -o "${out}" -e lock:contention_begin \
		--filter 'flags == 1 && comm == "lock-waiter"' -e lock:contended_release -- \
		"${contend[@]}" spinlock 0.2 hold=512,cpu=0 pause=200,cpu=1 > "${timings}" ||
		cg_fail "perf stat"
	[ "$(sum 1 contention_begin)" -gt $(($(timed 1 calls) / 3)) ] &&
		[ "$(sum 1 contended_release)" -gt $(($(sum 1 contention_begin) / 4 + 10)) ]
}

# stuck_workload HOLDER WAITER: sets $stuck to a command that exits when a task in
# the cgroup WAITER has been stuck for a while on a mutex, and leaves it so.
stuck_workload() {
	cat > "${CG_TMP}/stuck" <<-'EOF'
		perf test -w lock_contend pipe 60 "$1" "$2" &
		until read -r pid < "$3" && grep -q '^State:.D' "/proc/${pid}/status"; do
			sleep 0.05
		done
		sleep 0.3
	EOF
	stuck=(timeout --foreground 60 bash "${CG_TMP}/stuck" "$(role "$1" hold=60000)"
	       "$(role "$2" pause=10000)" "${CG_MNT}/${CG_ROOT}/$2/cgroup.procs")
}
