#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf wait: disks and I/O limits (exclusive)

# shellcheck source=lib/cgroup.sh
. "$(dirname "$0")/lib/cgroup.sh"
# shellcheck source=lib/wait.sh
. "$(dirname "$0")/lib/wait.sh"

cg_init
wait_init
disk=/sys/dev/block/$(findmnt -fno MAJ:MIN -T /var/tmp | xargs)
[ ! -e "${disk}/partition" ] || disk=${disk}/..
[ -e "${disk}/device" ] || cg_skip "needs /var/tmp on a disk"
disk=$(realpath "${disk}")

data=$(mktemp -d /var/tmp/__perf_test.XXXXXX)
trap 'wait_cleanup; rm -rf "${data}"' EXIT
cg_mk web batch bystander capped pod/app
keys=(-s "cgroup,thread,reason,object,holder,culprit,cause")
export cpu0 data clock=${CG_TMP}/clock

for name in web capped app; do
	dd if=/dev/zero of="${data}/${name}" bs=1M count=8 conv=fsync status=none
done

# The time for which a hypervisor has kept the victim's CPU from running.
stolen_ms() {
	awk -v cpu="cpu${cpu0}" '$1 == cpu { print $9 * 10 }' /proc/stat
}

# victim CGROUP KIND [KB]: for two seconds, with its own count of the time that it slept.
victim() {
	local before

	before=$(stolen_ms)
	# By a pipe, or the limit would hold back this file too.
	(wait_exec "$1" taskset -c "${cpu0}" \
		perf test -w disk_io "$2" "${data}/${1#*/}" 2 "${3:-4}") | cat > "${clock}"
	echo $((($(stolen_ms) - before) * 1000000)) > "${clock}.stolen"
}
export -f stolen_ms victim

# check_wait WHAT CGROUP REASON KEY=VALUE...: 90% of its time asleep is REASON and matches.
check_wait() {
	local pid slept stolen found=0 reason percent=$((PERF_TEST_SLOW_DISK ? 5 : 10))

	# On a fast disk it may well spin for the lock of its waker, which is not a sleep.
	grep -v '"object": "spinlock ' "${out}" > "${out}.asleep"
	read -r pid slept < "${clock}"
	for reason in io io-limit lock blocked memory; do
		found=$((found + $(out=${out}.asleep wait_ns "thread=${pid}" "reason=${reason}")))
	done

	# Its clock takes for sleep what is stolen while it runs.
	read -r stolen < "${clock}.stolen"
	cg_check_range "$1, against its clock's ${slept}" "${found}" \
		$(((slept - stolen) * (100 - percent) / 100)) $((slept * (100 + percent) / 100))
	wait_check_share "$1, ${*:3}" 90 100 \
		"$(wait_ns "cgroup=$2" "thread=${pid}" "reason=$3" "object=${disk##*/}" "${@:4}")" \
		"${found}"
}

wait_hog bystander taskset -c "${cpu1}" nice -n 19

echo "Alone"
for kind in read direct; do
	wait_run "${keys[@]}" -- bash -c "victim web ${kind} 512"
	# The rest of the machine may use the disk too.
	check_wait "${kind}" /web io

	# While a hypervisor is slow to wake its CPU, the disk is idle and nobody is to blame.
	all=$(wait_own_ns cgroup=/web reason=io)
	cg_check_range "its own requests" "$(wait_ns cgroup=/web reason=io culprit=/web)" \
		$(((all - $(< "${clock}.stolen")) * 9 / 10)) "${all}"
done
wait_run "${keys[@]}" -- bash -c "victim web fsync 512"
check_wait fsync /web io

echo "An I/O limit"
wait_limit_io capped "$(cat "${disk}/dev")" $((40 * 1024))
for kind in direct fsync; do
	# The kernel goes on writing a file back in the name of the first cgroup that wrote it.
	if [ "${kind}" = fsync ]; then
		rm "${data}/capped"
		(wait_exec capped dd if=/dev/zero of="${data}/capped" bs=4k count=1 status=none)
	fi
	wait_run "${keys[@]}" -I 300 -- bash -c "victim capped ${kind}"
	check_wait "${kind}" /capped io-limit holder=/capped culprit=/capped cause=io-limit
done

# The rest needs a disk that one writer can keep busy, and for which nobody else competes.
[ -n "${PERF_TEST_SLOW_DISK}" ] || cg_done

# Cgroup v1 does not pass a limit on to children.
if [ "${CG_IO}" = "${CG_MNT}" ]; then
	echo "The limit of a pod"
	wait_limit_io pod "$(cat "${disk}/dev")" $((100 * 1024))
	wait_run "${keys[@]}" -- bash -c "victim pod/app read"
	check_wait read /pod/app io-limit holder=/pod
	waited=$(($(wait_ns cgroup=/pod/app reason=io) +
		  $(wait_ns cgroup=/pod/app reason=io-limit)))
	cg_check_near "against io.pressure" "${waited}" "$(wait_pressure_ns pod/app io)" 10
fi

echo "A neighbour's direct writes"
cg_spawn batch dd if=/dev/zero of="${data}/batch" bs=1M oflag=direct status=none
for kind in read direct; do
	wait_run "${keys[@]}" -- bash -c "victim web ${kind}"
	check_wait "${kind}" /web io holder=/batch culprit=/batch cause=io
done
cg_kill batch

echo "A small fsync() behind a neighbour's writeback"
wait_run "${keys[@]}" -- bash -c "
	(cg_exec batch dd if=/dev/zero of=${data}/batch bs=1M count=60 status=none)
	sync ${data}/batch & victim web fsync"
check_wait fsync /web io holder=/batch culprit=/batch cause=io
wait_check_share "the bystander" 0 2 "$(wait_ns cgroup=/web reason=io culprit=/bystander)" \
	"$(wait_ns cgroup=/web reason=io)"

cg_done
