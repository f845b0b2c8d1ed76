# SPDX-License-Identifier: GPL-2.0
"""The README's first command."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import PERF, TOP

DEMO = TOP / "scripts/demo"
ENV = {**os.environ, "PERF": PERF}


def cgroups_of(pid):
    top = Path("/sys/fs/cgroup")
    return [*top.glob(f"demo-{pid}"), *top.glob(f"*/demo-{pid}")]


def test_ends_in_the_holder_table(tmp_path):
    with subprocess.Popen([DEMO, "1"], env=ENV, cwd=tmp_path, stdout=subprocess.PIPE,
                          text=True) as demo:
        out = demo.communicate(timeout=120)[0]
    assert demo.returncode == 0
    assert not cgroups_of(demo.pid)

    table = re.split(r"cgroup +holder\n", out)[1]
    rows = re.findall(r"/demo-\d+/(\w+) +/demo-\d+/(\w+)$", table, re.M)
    for waiter in ("web", "db"):
        assert next(holder for name, holder in rows if name == waiter) == "batch"
    assert "encoder" not in table
    assert "of the wait explained" in table


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_cleans_up_when_interrupted(number):
    with subprocess.Popen([DEMO, "60"], env=ENV, stdout=subprocess.DEVNULL,
                          start_new_session=True) as demo:
        deadline = time.monotonic() + 60
        while not any(procs.read_text() for top in cgroups_of(demo.pid)
                      for procs in top.glob("encoder/cgroup.procs")):
            assert demo.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        os.killpg(demo.pid, number)
        assert demo.wait(timeout=30) != 0
    assert not cgroups_of(demo.pid)


@pytest.mark.parametrize("args", [["0"], ["soon"], ["1", "2"]])
def test_refuses_bad_arguments(args):
    done = subprocess.run([DEMO, *args], env=ENV, capture_output=True, text=True)
    assert done.returncode != 0 and "usage" in done.stderr
