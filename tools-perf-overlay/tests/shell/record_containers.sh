#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record keeps the symbols of containers

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/container.sh
. "$(dirname "$0")/lib/container.sh"

cg_init
perf check feature -q libelf || cg_skip "needs libelf"
cd "${CG_TMP}" || exit 1
export APP=${CG_TMP}/app CG_TMP
export -f container_run
mkdir root cache

no_id=-Wl,--build-id=none
container_cc with_id -Wl,--build-id || cg_skip "cannot link a static program"
container_cc old_id -Wl,--build-id &
container_cc one ${no_id} &
container_cc two ${no_id} &
container_cc host ${no_id} && mv host app
wait

cached_perf() {
	timeout 60 perf --buildid-dir "${CACHE:-${CG_TMP}/cache}" "$@"
}

# record SCRIPT OPTIONS...
record() {
	cached_perf record -o data -e cpu-clock:u -F 999 --no-bpf-event "${@:2}" -- bash -c "$1" \
		> /dev/null 2> said || { cat said; cg_fail "perf record ${*:2}"; }
}

# read_samples [FILE]
read_samples() {
	cached_perf script -i "${1:-data}" -F comm,ip,sym > samples 2> script_said
}

# check_symbol COMM SYMBOL: most of its samples are there.
check_symbol() {
	local got

	got=$(awk -v comm="$1" '$1 == comm { print $3 }' samples | sort | uniq -c | sort -rn |
	      awk '{ print $2; exit }')
	cg_check "$1 is in $2" test "${got}" = "$2"
}

# All of these are at one path.  'one' and 'two' get the same device and inode, too.
mkfifo old_in old_out
container_run "${PWD}/old_id" =c_old_id wait spin 0<> old_in 1<> old_out &
read -r -t 60 <> old_out
mkfifo late_in late_out
container_run "${PWD}/two" =c_old_jit jit wait jit map wait 0<> late_in 1<> late_out &
read -r -t 60 <> late_out
record 'echo 1<> old_in
	echo 1<> late_in
	container_run $PWD/with_id =c_with_id spin
	container_run $PWD/one =c_one spin
	$APP =on_host spin
	container_run $PWD/two =c_two spin
	container_run $PWD/one =c_map jit map
	container_run $PWD/two =c_map2 jit map
	container_run $PWD/two =c_dump dump jit' -a -k mono
echo 1<> late_in
wait

read_samples
check_symbol c_old_id old_id
check_symbol c_old_jit map_two
check_symbol c_with_id with_id
check_symbol c_one one
check_symbol c_two two
check_symbol on_host host
check_symbol c_map map_one
check_symbol c_map2 map_two
cg_check "functions at one address have a row each" test "$(
	cached_perf report -i data --stdio -q --comms c_one,c_two,on_host -F sym |
	grep -cE ' (one|two|host) *$')" = 3

if perf inject -h 2>&1 | grep -q -- --jit; then
	cached_perf inject --jit -i data -o injected
	read_samples injected
	check_symbol c_dump dump_two
	check_symbol c_one one
fi

CACHE=${CG_TMP}/empty read_samples
check_symbol c_one "[unknown]"
cg_check "another cache lacks it" grep -q "${APP}: .*see perf archive" script_said

if command -v perf-archive > /dev/null && command -v bzip2 > /dev/null; then
	cached_perf archive data > /dev/null
	mkdir unpacked && tar -xf data.tar.bz2 -C unpacked
	CACHE=${CG_TMP}/unpacked read_samples
	check_symbol c_one one
	check_symbol c_map2 map_two
else
	echo "[Skip] an archive, which needs perf-archive and bzip2"
fi

container_cc split -Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567
cp split symbols
objcopy --only-keep-debug symbols
objcopy --strip-all split
SETUP='install -D $CG_TMP/symbols \
	usr/lib/debug/.build-id/01/23456789abcdef0123456789abcdef01234567.debug' \
	record 'container_run $PWD/split =c_split spin'
read_samples
check_symbol c_split split

# A file is held no longer than it is used, and not kept if it has no samples.
cg_mk chosen
export CHOSEN=${CG_MNT}/${CG_ROOT}/chosen
CACHE=${CG_TMP}/small
SETUP='touch tmp/our_tmp' record 'container_run $PWD/two =c_other spin
	echo $$ > $CHOSEN/cgroup.procs
	container_run $PWD/one =c_chosen spin jit map
	for i in $(seq 100); do
		ls -l /proc/$PPID/fd/{,*/our_tmp} 2> /dev/null |
			grep -qE "($APP|/our_tmp|/tmp/perf-1.map)$" || exit 0
		sleep 0.1
	done
	exit 1' -G "${CG_ROOT}/chosen"
read_samples
cg_check "-G has symbols" grep -q "c_chosen .* one$" samples
cg_check "only what has samples is kept" test "$(cat small/?container?/app/*/elf | cksum)" = \
	"$(cksum < one)"

# What a container puts in the place of its perf map.
SETUP='mkfifo tmp/perf-1.map' record 'container_run $PWD/one jit'
cg_check "a FIFO is refused" grep -q "No symbols kept for /tmp/perf-.*not a regular file" said
read_samples
cg_check "perf script says so too" grep -q "/tmp/perf-.*not a regular file" script_said
SETUP='truncate -s 1T tmp/perf-1.map' record 'container_run $PWD/one jit'
cg_check "a huge map is refused" grep -q "No symbols kept for /tmp/perf-.*over the limit" said

echo "0 7fffffffffffffff the_hosts_secret" > secret
export HOST_PIDS=1 LINK='ln -s /proc/self/root$CG_TMP/secret tmp/perf-$$.map'
SETUP=${LINK//self/$$} record 'container_run $PWD/one jit'
cg_check "a link to the host is refused" grep -q "No symbols kept for .*it is a link" said
cg_check_not "the cache has nothing of the host" grep -rq the_hosts_secret small

# while_running SETUP WORDS COMMAND...: record with no copies, and run COMMAND while it lives.
while_running() {
	SETUP=$1 cached_perf record -N -o data -e cpu-clock:u -F 999 -k mono --no-bpf-event -q -- \
		bash -c "(container_run $PWD/one =c_live $2 wait 0<> old_in 1<> old_out &
			  read -r -t 60 <> old_out) > /dev/null"
	"${@:3}"
	echo 1<> old_in
}

inject_and_read() {
	cached_perf inject --jit -i data -o injected
	read_samples injected
}

while_running "${LINK//self/$$}" jit read_samples
check_symbol c_live "[unknown]"
cg_check "report refuses the link" grep -q "it is a link" script_said
while_running 'mkfifo tmp/perf-$$.map' jit read_samples
cg_check "report refuses the FIFO" grep -q "not a regular file" script_said
while_running "" "jit map" read_samples
check_symbol c_live map_one

if perf inject -h 2>&1 | grep -q -- --jit; then
	while_running "ln -s /proc/$$/root${CG_TMP}/secret tmp/jitted-\$\$-1.so" "dump jit" \
		inject_and_read
	check_symbol c_live dump_one
	cg_check "inject writes no file of the host" grep -q the_hosts_secret secret
fi

cg_done
