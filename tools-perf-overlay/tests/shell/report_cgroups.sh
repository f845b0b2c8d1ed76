#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report --cgroups, by the cgroups in the recording

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"

cg_init
cd "${CG_TMP}" || exit 1

id=6b95a5eb649c0123456789abcdef0123456789abcdef0123456789abcdef0123
pod=kubepods/pod7c1e4b52-1111-2222-3333-444455556666
odd=$'x,\e[2J'
cg_mk a/1 a/2 again "${pod}/${id}" "${odd}"

# Each cgroup runs a command of its own name, so that the comm says where a sample is from.
cat > job <<-'EOF'
	run() {
		(
			echo 0 > "$1/cgroup.procs"
			ln -sf "$(command -v bash)" "${OLDPWD}/$2"
			exec "${OLDPWD}/$2" -c :
		)
	}
	cd "$1"
	run a/1 in-a1
	run a/2 in-a2
	run "$2" in-pod
	run "$3" $'in,\e[2J'
	run again in-again
	until rmdir again 2> /dev/null; do sleep 0.05; done
	mkdir again
	run again in-again
EOF

record() {
	perf record -q -B -N --no-bpf-event -e page-faults:u -c 1 -d "$@" \
		-- bash job "${CG_MNT}/${CG_ROOT}" "${pod}/${id}" "${odd}"
}

record --all-cgroups -o perf.data
record --all-cgroups -o - > pipe.data
record --all-cgroups --tail-synthesize -o tail.data
record -o plain.data

# Nothing below may depend on this machine's cgroups.
cg_rm ""

# samples FILE REGEX: how many perf script finds with such a comm.
samples() {
	perf script -i "$1" -F comm | grep -cE "^ *$2"
}

# rows ARG...: "SAMPLES|KEY...", for the workload's commands only.
rows() {
	perf report --stdio -q -t '|' -F sample,comm,cgroup -s comm,cgroup "$@" |
		sed -n 's/ //g; /|in/p' | sort -t '|' -k 2
}

same() {
	[ "$1" = "$2" ] && [ -n "$2" ]
}

refused() {
	local regex=$1

	shift
	! perf report --stdio "$@" > /dev/null 2> err && grep -qE -- "${regex}" err
}

for file in perf.data pipe.data tail.data; do
	cg_check "${file}: a subtree" same "$(rows -i "${file}" --cgroups "${CG_ROOT}/a")" \
		"$(samples "${file}" in-a1)|in-a1|/${CG_ROOT}/a/1
$(samples "${file}" in-a2)|in-a2|/${CG_ROOT}/a/2"
done

cg_check "a path that was made again is one row" same "$(rows | grep in-again)" \
	"$(samples perf.data in-again)|in-again|/${CG_ROOT}/again"

cg_check "a real pipe, without the cgroup key" same \
	"$(perf report -i - --stdio -q -F sample,comm --cgroups pod:7c1e4b52 < <(cat pipe.data) |
		awk '/ in/ { print $1, $2 }')" "$(samples pipe.data in-pod) in-pod"

cg_check "overlapping selectors count a sample once" same \
	"$(rows --cgroups "${CG_ROOT}/a/1" --cgroups "${CG_ROOT}/a/[1]" | cut -d '|' -f 1)" \
	"$(samples perf.data in-a1)"

cg_check "a name stays a name beside another option's pattern" refused "no cgroup matches" \
	--cgroups "${CG_ROOT}/agai" --cgroups "${CG_ROOT}/none.*"

cg_check "--cgroup-depth rolls up what is selected" same \
	"$(rows --cgroups "${CG_ROOT}/a/2" --cgroup-depth 2)" \
	"$(samples perf.data in-a2)|in-a2|/${CG_ROOT}/a"

cg_check "--cgroup-depth makes one row" same \
	"$(perf report --stdio -q -s cgroup --cgroup-depth 2 | grep -c "/${CG_ROOT}/a\b")" 1

cg_check "--cgroup-format" same "$(rows --cgroups "container:${id:0:8}" --cgroup-format short)" \
	"$(samples perf.data in-pod)|in-pod|container:${id:0:12}"

cg_check "a tree" same \
	"$(perf report --stdio -q -n -H -s comm,cgroup --cgroups "${CG_ROOT}/a/1" |
		awk '/in-/ { n = $2; c = $3; getline; print n, c, $2, $3 }')" \
	"$(samples perf.data in-a1) in-a1 $(samples perf.data in-a1) /${CG_ROOT}/a/1"

cg_check_range "--percentage relative" \
	"$(perf report --stdio -q -s cgroup --cgroups "${CG_ROOT}/a" --percentage relative |
		awk '{ sum += $1 } END { print sum }')" 99.9 100.1

cg_check "perf mem report" same \
	"$(perf mem report --stdio -q -s comm -F sample,comm --cgroups "${CG_ROOT}/a/2" |
		awk '/ in/ { print $1, $2 }')" "$(samples perf.data in-a2) in-a2"

cg_check "names stay one field" same \
	"$(perf report --stdio -q -t , -F comm,cgroup | sed -n 's/ *,"/,"/; /^in\./p')" \
	"in.\\x1b[2J,\"/${CG_ROOT}/x,\\x1b[2J\""

cg_check "a cgroup is not padded" grep -qx "/${CG_ROOT}/a/1,in-a1 *" \
	<(perf report --stdio -q -t , -F cgroup,comm)

for args in "-s comm,cgroup,pid,tgid,comm_nodigit" "-H -s cgroup,comm" --tasks; do
	# shellcheck disable=SC2086
	perf report --stdio ${args} > out
	cg_check "${args}: the name is text" grep -qF 'in,\x1b[' out
	cg_check_not "${args}: no control character" grep -q $'\e' out
done

cg_check "a name that is not in the file" refused "no cgroup matches" --cgroups "${CG_ROOT}/nope"
cg_check "the same in a pipe" refused "no cgroup matches" -i pipe.data --cgroups "${CG_ROOT}/nope"
cg_check "a file without cgroups" refused "--all-cgroups" -i plain.data --cgroups /
cg_check "a mode without rows" refused "--stats" --stats --cgroups /
cg_check "--total-cycles" refused "--total-cycles" --total-cycles --cgroups /
cg_check "--mem-filter without rows" refused "--mem-filter" --stats --mem-filter load
cg_check_not "perf mem -D" perf mem -D report --cgroups /

cg_done
