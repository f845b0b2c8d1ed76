# SPDX-License-Identifier: GPL-2.0
"""The static executables, alone in an empty root: x86-64 here, and arm64 in the VM."""

import re
import shutil
import time

import pytest

from harness import TOP, run

pytestmark = pytest.mark.slow

# Only the kernel's own filesystems.  There is no shell, no /etc, no /dev and no /tmp.
EMPTY_ROOT = """
mkdir -p root/{proc,sys}
cp "$perf" root/cgperf
mount --rbind /proc root/proc
mount --rbind /sys root/sys
"""

COMMANDS = """
cgperf() { echo "== $1"; env -i "$(command -v chroot)" root /cgperf "$@"; }
busy="/cgperf bench sched messaging -g 2 -l 20"
cgperf wait -j -- $busy
cgperf lock con -abg -- /cgperf test -w lock_contend pipe 0.3 hold=100,pause=1000 pause=200
cgperf stat -e cpu-clock --for-each-cgroup / -- $busy
cgperf record -o data -z -e cpu-clock -F 99 --call-graph dwarf -- /cgperf test -w noploop 1
cgperf report -i data --stdio --no-children -s dso -g folded,0,address,count
echo == top
# An idle CPU may give no samples.  In the guest, a busy one would hold up perf's start.
(sleep 6; timeout 2 chroot root /cgperf bench syscall basic -l 2000000000) > /dev/null &
timeout --preserve-status -s INT 15 chroot root /cgperf top -G / -e cpu-clock --stdio -d 1 -E 10
"""


def check_commands(out):
    parts = re.split(r"^== (\w+)\n", out, flags=re.M)
    said = dict(zip(parts[1::2], parts[2::2]))
    assert re.search(r'"reason": "cpu".*"wait_total_ns": [1-9]', said["wait"]), out
    assert re.search(r"contended +total wait.* cgroup\n\n +\d+ .* /", said["lock"]), out
    assert re.search(r"[\d.]+ +msec cpu-clock +/", said["stat"]), out
    assert "compressed" in said["record"], out
    assert "# (Tip: " in said["report"], out
    # With this mode the kernel gives no user frames: they all come from the unwinder.
    assert re.search(r"^\d+ (0x\w+;){5}", said["report"], re.M), out
    assert re.search(r"[\d.]+% +.*\[k\] \w+", said["top"]), out


def executable(dist, arch):
    return next(dist.glob(f"*-static-{arch}"))


def test_x86_64(static_dist, tmp_path):
    check_commands(run("unshare", "--mount", "bash", "-ec", f'perf=$0{EMPTY_ROOT}{COMMANDS}',
                       executable(static_dist, "x86_64"), cwd=tmp_path))


def test_arm64(static_dist, tmp_path):
    perf = executable(static_dist, "aarch64")
    (tmp_path / "job").write_text(f"set -e; perf='/files/{perf.name}'{EMPTY_ROOT}{COMMANDS}")
    check_commands(run(TOP / "tests/vm/run", "--arch", "aarch64", "--kernel", "7.3", "--file", perf,
                       "--script", tmp_path / "job"))


def test_users_are_found_without_the_nodes_modules(static_dist, tmp_path):
    (tmp_path / "root/etc").mkdir(parents=True)
    (tmp_path / "root/etc/nsswitch.conf").write_text("passwd: systemd\n")
    (tmp_path / "root/etc/passwd").write_text("tenant:x:1234:1234::/:/\n")
    run("unshare", "--mount", "bash", "-ec", f"perf=$0{EMPTY_ROOT}"
        "chroot root /cgperf record -o data -e cpu-clock -B -u tenant -- /cgperf version",
        executable(static_dist, "x86_64"), cwd=tmp_path)


def test_the_tui_needs_no_terminfo(static_dist, tmp_path):
    shutil.copy(executable(static_dist, "x86_64"), tmp_path / "perf")
    (tmp_path / "job").write_text(f"perf=perf{EMPTY_ROOT}"
                                  "TERM=xterm-256color exec chroot root /cgperf top -G /")
    tmux = ["tmux", "-S", tmp_path / "socket"]
    run(*tmux, "new-session", "-d", "unshare --mount bash -e job || sleep 60", cwd=tmp_path)
    try:
        for _ in range(120):
            screen = run(*tmux, "capture-pane", "-p")
            if re.search(r"Overhead.*Symbol.*\n +[\d.]+% ", screen):
                return
            time.sleep(0.5)
        pytest.fail(screen)
    finally:
        run(*tmux, "kill-server")
