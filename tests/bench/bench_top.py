# SPDX-License-Identifier: GPL-2.0
"""perf top -G: its CPU time, and its descriptors."""

import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator, NamedTuple

from common import BASELINE, PERF, Result, cgroups, in_cgroup, medians

SECONDS = 4.5


class Cost(NamedTuple):
    cpu: float
    descriptors: int


@contextlib.contextmanager
def spinning(*names: str) -> Iterator[None]:
    """One busy task in each of these cgroups."""
    argv = [PERF, "test", "-w", "thloop", "600", "1"]
    tasks = [subprocess.Popen(in_cgroup(name, argv)) for name in names]
    try:
        yield
    finally:
        for task in tasks:
            task.kill()
            task.wait()


def count_descriptors(pid: int) -> int:
    """All but the programs that it reads, which depend on what else is running."""
    return sum(not fd.is_file() for fd in Path(f"/proc/{pid}/fd").iterdir())


def top(perf: str, *args: str) -> Cost:
    """One short run, from start to exit.  The workload must show."""
    argv = [perf, "top", "--stdio", "-d", "1", *args]
    with tempfile.TemporaryFile() as out:
        # The input stays open, as the baseline spins at its end.
        proc = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=out, stderr=out)
        assert proc.stdin
        try:
            time.sleep(SECONDS)
            descriptors = count_descriptors(proc.pid)
            proc.stdin.write(b"q")
        finally:
            proc.stdin.close()
        _, status, usage = os.wait4(proc.pid, 0)
        proc.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        text = out.read().decode(errors="replace")
    if proc.returncode or "test_loop" not in text:
        raise RuntimeError(f"{' '.join(argv)[:200]} failed:\n{text[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, descriptors)


def bench_cpu() -> Iterator[Result]:
    with cgroups(["watched", "neighbour"]) as root:
        args = ["-e", "cpu-clock", "-G", f"{root}/watched"]
        for what, busy in (("alone", ["watched"]), ("busy neighbour", ["watched", "neighbour"])):
            with spinning(*(f"{root}/{name}" for name in busy)):
                ours, theirs = medians(5, lambda: top(PERF, *args).cpu,
                                       lambda: top(BASELINE, *args).cpu)
            yield Result(f"top -G, one cgroup, {what}: CPU", "s", ours, theirs, 1)


def bench_descriptors() -> Iterator[Result]:
    names = [f"c{i}" for i in range(500)]
    with cgroups(names) as root, spinning(f"{root}/c0"):
        paths = [f"{root}/{name}" for name in names]
        one = top(PERF, "-e", "cpu-clock", "-G", paths[0])
        many = top(PERF, "-e", "cpu-clock", "-G", ",".join(paths))
    yield Result("top -G, 500 cgroups: descriptors", "fds", many.descriptors, one.descriptors, 1,
                 "one cgroup")
    yield Result("top -G, 500 cgroups: CPU", "s", many.cpu, one.cpu, None, "one cgroup")
