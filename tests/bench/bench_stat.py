# SPDX-License-Identifier: GPL-2.0
"""perf stat --for-each-cgroup: many cgroups, intervals, and the cost of a context switch."""

import functools
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import ContextManager, Iterator

from common import BASELINE, PERF, Result, Usage, cgroups, measure, medians

EVENTS = ["-e", "cpu-clock,cs,faults,migrations"]


def many(count: int) -> ContextManager[str]:
    """Cgroups in folders of 100, as containers are in pods."""
    return cgroups(f"g{i // 100}/c{i}" for i in range(count))


def stat(perf: str, root: str, *args: str) -> list[str]:
    return [perf, "stat", "-a", "--bpf-counters", "--for-each-cgroup", f"^{root}/g[0-9]*/c", *args]


def typical(argv: list[str]) -> Usage:
    """The middle one of five runs.  The baseline takes too long for more than one."""
    return sorted(measure(argv) for _ in range(5))[2]


def bench_scale() -> Iterator[Result]:
    with many(1000) as root:
        small = typical(stat(PERF, root, *EVENTS, "true"))
    with many(10000) as root:
        ours = typical(stat(PERF, root, *EVENTS, "true"))
        theirs = measure(stat(BASELINE, root, *EVENTS, "true"))

    name = "stat, 10,000 cgroups x 4 events"
    yield Result(f"{name}, start to exit", "s", ours.wall, theirs.wall, 1 / 20)
    yield Result(f"{name}, peak RSS", "MB", ours.rss, theirs.rss, 1)
    yield Result(f"{name}, growth in time", "s", ours.wall, small.wall, 12, "1,000 cgroups")
    yield Result(f"{name}, growth in RSS", "MB", ours.rss, small.rss, 12, "1,000 cgroups")


def bench_default() -> Iterator[Result]:
    with many(2000) as root:
        ours = typical(stat(PERF, root, "true"))
        theirs = measure(stat(BASELINE, root, "true"))
    yield Result("stat, 2,000 cgroups, default events, start to exit", "s",
                 ours.wall, theirs.wall, 1 / 50)


def interval_cpu(perf: str, root: str, extra: int) -> float:
    """What further intervals add to a run of one."""
    one, more = (measure(stat(perf, root, *EVENTS, "-I", "100", "--interval-count", str(count)))
                 for count in (1, 1 + extra))
    return (more.cpu - one.cpu) / extra


def bench_interval() -> Iterator[Result]:
    with many(5000) as root:
        yield Result("stat -I, 5,000 cgroups x 4 events, CPU per interval", "s",
                     interval_cpu(PERF, root, 20), interval_cpu(BASELINE, root, 3), 1 / 20)


def switch_us(pair: str) -> float:
    """One context switch between two cgroups, on one CPU.  Each operation is two."""
    cpu = str(max(os.sched_getaffinity(0)))
    out = subprocess.check_output(
        ["taskset", "-c", cpu, BASELINE, "bench", "sched", "pipe", "-l", "50000", "-G", pair],
        text=True)
    match = re.search(r"([0-9.]+) usecs/op", out)
    assert match, out
    return float(match.group(1)) / 2


def counted_switch_us(perf: str, pair: str) -> float:
    """The same while perf stat counts both."""
    with tempfile.TemporaryDirectory() as tmp:
        ready = Path(tmp, "ready")
        proc = subprocess.Popen(
            [perf, "stat", "-a", "--bpf-counters", "--for-each-cgroup", pair, *EVENTS,
             "--", "sh", "-c", f"touch {ready}; exec sleep 600"],
            stderr=subprocess.DEVNULL, start_new_session=True)
        try:
            while not ready.exists():
                if proc.poll() is not None:
                    raise RuntimeError(f"{perf} stat failed")
                time.sleep(0.01)
            return switch_us(pair)
        finally:
            if proc.poll() is None:
                os.killpg(proc.pid, signal.SIGINT)
            proc.wait()


def bench_switch() -> Iterator[Result]:
    # With the subtree's root and the leaf, these are 3 and 12 levels deep.
    shallow, deep = "s", "/".join("d" * 10)
    with cgroups(f"{folder}/{leaf}" for folder in (shallow, deep) for leaf in "ab") as root:
        at3, at12 = (f"{root}/{folder}/a,{root}/{folder}/b" for folder in (shallow, deep))
        bare3, ours3, theirs3, bare12, ours12 = medians(
            11,
            functools.partial(switch_us, at3),
            functools.partial(counted_switch_us, PERF, at3),
            functools.partial(counted_switch_us, BASELINE, at3),
            functools.partial(switch_us, at12),
            functools.partial(counted_switch_us, PERF, at12))

    name = "stat, 4 events, added to a context switch"
    yield Result(name, "us", ours3 - bare3, theirs3 - bare3, 1)
    # "The same", within the noise of a difference between two timings.
    yield Result(f"{name} at depth 12", "us", ours12 - bare12, ours3 - bare3, 1.25, "depth 3")
