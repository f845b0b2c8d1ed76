#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf wait: file locks and mutexes of cgroups (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/wait.sh
. "$(dirname "$0")/lib/wait.sh"

cg_init
wait_init
cg_mk web backup light bystander
keys=(-s "cgroup,thread,reason,object,holder,culprit,culprit_thread,cause")
export file=${CG_TMP}/lock clock=${CG_TMP}/clock

# USER_LOCK names another build of the workload, such as one with musl, to test its mutexes.
export user_lock=${USER_LOCK:-perf test -w user_lock}

# In an emulator, a second may be too short to start a task, or to read its symbols.
export long=$((PERF_TEST_SLOW ? 5 : 1))

# play CGROUP KIND ROLE...: in the background, for that long or LASTS.  WRAPPER comes before it.
play() {
	# shellcheck disable=SC2086 # they are commands
	cg_spawn "$1" ${WRAPPER} ${user_lock} "$2" "${FILE:-${file}}" "${LASTS:-${long}}" \
		"${@:3}" >> "${clock}"
}
export -f play

watch() {
	rm -f "${file}" "${clock}"
	wait_run "${keys[@]}" "${@:2}" -- bash -c "$1; wait"
}

# check_wait WHAT REASON KEY=VALUE...: the thread "victim" waited, and 90% of it matches.
check_wait() {
	local total

	total=$(wait_ns comm=victim "reason=$2")
	cg_check_near "$1, against its clock" $((total + $(wait_ns comm=victim reason=cpu))) \
		"$(awk '$1 == "victim" { print $2 }' "${clock}")" 5
	wait_check_share "$1, ${*:3}" 90 100 "$(wait_ns comm=victim "reason=$2" "${@:3}")" "${total}"
}

wait_hog bystander nice -n 19

echo "Mutexes, with a light waiter ahead"
for kind in mutex recursive timed pi; do
	# At the end of an interval, a plain mutex of musl does not tell who has it.
	case ${kind} in
	recursive | pi)	interval=(-I 300) ;;
	*)		interval=() ;;
	esac
	watch "WRAPPER='unshare --pid --fork'
	       play web ${kind} hog:100:10 light:1:1 victim:0:30" "${interval[@]}"
	check_wait "${kind}" futex holder=/web culprit_comm=hog cause=futex
	cg_check "its symbol" grep -q '"victim".*"object": "0x[0-9a-f]* user_lock_mutex' "${out}"
done
for kind in shared robust; do
	watch "play backup ${kind} hog:100:10; play light ${kind} light:1:1
	       play web ${kind} victim:0:30"
	check_wait "${kind}" futex holder=/backup culprit=/backup
done

echo "A worker that holds a mutex while it waits for a file lock"
watch "FILE=${file}.db play backup flock hog:100:5
       play web mutex worker:0:10:${file}.db victim:0:20"
check_wait "the chain" futex holder=/web culprit=/backup cause=filelock

echo "Parked threads"
watch "LASTS=1 play web parked a:0:0 b:0:1 c:0:2 d:0:3 e:1:0" --sleeps
cg_check_range "they wait for no mutex" "$(wait_ns cgroup=/web reason=futex)" 0 "$((2 * long))e7"
cg_check_range "they sleep" "$(wait_ns cgroup=/web reason=sleep)" 4.5e9 1e10

[ -z "${USER_LOCK}" ] || cg_done

echo "File locks, with a light waiter ahead"
for kind in flock posix ofd; do
	watch "play backup ${kind} hog:100:10; play light ${kind} light:1:1
	       play web ${kind} victim:0:30"
	check_wait "${kind}" filelock holder=/backup culprit=/backup cause=filelock
	cg_check "its path" grep -q "\"victim\".*\"object\": \"${file}\"" "${out}"
	cg_check "no bystander" [ "$(wait_ns reason=filelock holder=/bystander)" = 0 ]
done

echo "Readers"
watch "play backup flock-read hog:100:30; play light flock-read light:1:20
       play web flock victim:0:10"
check_wait "behind a reader" filelock holder=/backup
watch "play backup posix hog:100:10; play light posix-read light:1:1
       play web posix-read victim:0:30"
check_wait "as a reader" filelock holder=/backup

echo "A waiter ahead that gives up"
watch "LASTS=1; play backup flock hog:1500:0; sleep 0.3; cg_spawn light flock -w 1 ${file} true
       sleep 0.1; play web flock victim:0:0"
check_wait "it is not the holder" filelock holder=/backup

echo "A kernel lock of a file"
mkdir "${CG_TMP}/a dir"
writer="timeout ${long} dd if=/dev/zero 'of=${CG_TMP}/a dir/log' conv=notrunc"
watch "cg_spawn backup ${writer} bs=4M count=32; cg_spawn web ${writer} bs=1"
cg_check "its path" grep -q "/web\".*\"lock\", \"object\": \"${CG_TMP}/a dir/log\"" "${out}"

echo "Waits that began before perf did"
wait_reset
# flock(1) exits, and leaves the lock with the shell's descriptor.
cg_spawn backup bash -c "exec 9> ${file}; flock 9; echo > ${file}.held; exec sleep 60"
until [ -e "${file}.held" ]; do
	sleep 0.05
done
# shellcheck disable=SC2086 # it is a command
cg_spawn web ${user_lock} recursive "${file}.other" 60 "worker:0:0:${file}" victim:0:1
sleep 1
wait_run "${keys[@]}" -I 300 -- sleep 1
duration=$(wait_duration_ns)
cg_check_near "on the file" "$(wait_ns comm=worker reason=filelock holder=/backup)" "${duration}" 5
cg_check_near "on the mutex" \
	"$(wait_ns comm=victim reason=futex holder=/web culprit=/backup cause=filelock)" \
	"${duration}" 5

echo "A deadlock"
wait_reset
cg_spawn web bash -c "exec 8> ${file}.a 9> ${file}.b; flock 8; sleep 0.5; exec flock 9"
cg_spawn backup bash -c "exec 8> ${file}.b 9> ${file}.a; flock 8; sleep 0.5; exec flock 9"
sleep 1.5
wait_run "${keys[@]}" -- sleep 0.5
cg_check_near "both are in it" "$(wait_ns reason=filelock 'culprit=[deadlock]')" \
	$((2 * $(wait_duration_ns))) 10

cg_done
