# SPDX-License-Identifier: GPL-2.0
"""--group-by and tracepoint keys in the real TUI, read from the screen through tmux."""

import re
import subprocess
import time

import pytest

from harness import PERF


@pytest.fixture
def tui(tmp_path):
    """Start perf or send it keys, and wait until the screen has rows like these."""
    def tmux(*args):
        return subprocess.run(["tmux", "-f", "/dev/null", "-S", tmp_path / "tmux", *args],
                              check=True, stdout=subprocess.PIPE, text=True).stdout

    def expect(rows, perf=(), keys=()):
        if perf:
            tmux("new-session", "-d", "-x", "120", "-y", "30", "-c", tmp_path, PERF, *perf)
        if keys:
            tmux("send-keys", *keys)
        deadline = time.monotonic() + 60
        while True:
            screen = re.sub(r" *\n *", "\n", re.sub(r" +", " ", tmux("capture-pane", "-p")))
            if re.search("\n".join(["", *rows, ""]), screen):
                return
            assert time.monotonic() < deadline, screen
            time.sleep(0.1)

    yield expect
    tmux("kill-server")


def record_renames(path, script):
    subprocess.run([PERF, "record", "-q", "-B", "-N", "-o", path, "-e", "task:task_rename",
                    "--filter", 'newcomm != "bash"', "--", "bash", "-c",
                    'name() { for n; do printf "$n" > /proc/self/comm; done; }; ' + script],
                   check=True)


def test_zoom_adds_the_groups_up_again(tui, tmp_path):
    record_renames(tmp_path / "perf.data", "name p; (name a a a b); name b b b b p")
    everything = ["50.00% 80.00% 4 b", "50.00% 20.00% 1 b", "30.00% 100.00% 3 a",
                  "20.00% 100.00% 2 p"]
    options = ["--group-by", "newcomm", "-s", "pid",
               "-F", "overhead_group,overhead_in_group,sample,newcomm"]

    def rows(expected):
        return [rf"{row} \d+:\w+" for row in expected]
    tui(rows(everything), perf=["report", "--tui", "-q", *options])
    tui(rows(["40.00% 100.00% 4 b", "20.00% 100.00% 2 p"]), keys=["t"])
    tui(rows(everything), keys=["t"])


def test_keys_follow_a_switch_to_another_file(tui, tmp_path):
    (tmp_path / "first").mkdir()
    record_renames(tmp_path / "first/perf.data", "name 'my worker'")
    record_renames(tmp_path / "second.data", "name x y y y")
    tui([r"\+ 100.00% my worker"],
        perf=["report", "--tui", "-q", "-i", "first/perf.data", "-H", "-s", "newcomm,oldcomm"])
    tui([".*second.data.*"], keys=["s"])
    tui([r"\+ 75.00% y", r"\+ 25.00% x"], keys=["Enter"])


def test_top(tui):
    with subprocess.Popen(["timeout", "120", "bash", "-c", 'echo $$; while :; do printf "a b" > '
                           "/proc/self/comm; sleep 0.05; done"], stdout=subprocess.PIPE) as task:
        try:
            tui(["100.00% 100.00% 100.00% a b a b"],
                perf=["top", "--tui", "-d", "1", "-i", "-p", task.stdout.readline().strip(),
                      "-e", "task:task_rename", "--group-by", "newcomm", "-s", "old*"])
        finally:
            task.terminate()
