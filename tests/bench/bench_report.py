# SPDX-License-Identifier: GPL-2.0
"""perf report on a million samples: beside the baseline, and with --group-by beside without."""

import random
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

import perfdata as pd
from common import BASELINE, PERF, Result, measure, medians

SAMPLES = 1_000_000
ROUNDS = 5
# "No slower", with room for the noise between two runs of the same code.
SAME = 1.05


def write_accesses(path: Path) -> None:
    """Eight processes on 20,000 shared lines and 2,000 each of their own, a few of them hot."""
    rng = random.Random(1)
    rec = pd.Recording()
    for pid in range(100, 108):
        rec.task(pid, pid, f"worker{pid}")
        rec.map(pid, 0x10000000, 2_000 * 64)
        rec.map(pid, 0x20000000, 20_000 * 64, "/dev/shm/table", shared=True, inode=7)
    sources = [pd.LOAD | pd.L1_HIT] * 4 + [pd.STORE | pd.L1_HIT, pd.LOAD | pd.LOCAL_HITM]
    for _ in range(SAMPLES):
        pid = rng.randrange(100, 108)
        base, lines = (0x20000000, 20_000) if rng.random() < 0.7 else (0x10000000, 2_000)
        addr = base + int(lines * rng.random() ** 8) * 64 + rng.randrange(4) * 8
        rec.sample(pid, pid, addr, rng.choice(sources), 1 << rng.randrange(2, 6),
                   ip=0x401000 + rng.randrange(4))
    rec.write(path)


def record_switches(path: Path) -> None:
    """Two tasks take turns on one CPU: two switches a loop."""
    subprocess.run([PERF, "record", "-q", "-B", "-N", "-m", "32M", "-e", "sched:sched_switch",
                    "-o", str(path), "taskset", "-c", "0", PERF, "bench", "sched", "pipe",
                    "-l", str(SAMPLES // 2)], check=True, stdout=subprocess.DEVNULL)


def cpu(perf: str, path: Path, options: str) -> float:
    """Noise only adds time, and much to a short run: take the best of 1.5 seconds' worth."""
    times: list[float] = []
    while sum(times) < 1.5:
        times.append(measure([perf, "report", "-i", str(path), "--stdio", *options.split()]).cpu)
    return min(times)


def compare(path: Path, old: list[str], grouped: list[tuple[str, str]]) -> Iterator[Result]:
    for options in old:
        ours, theirs = medians(ROUNDS, lambda: cpu(PERF, path, options),
                               lambda: cpu(BASELINE, path, options))
        yield Result(f"report {options}", "s", ours, theirs, SAME)
    for group, keys in grouped:
        ours, theirs = medians(ROUNDS, lambda: cpu(PERF, path, f"--group-by {group} {keys}"),
                               lambda: cpu(PERF, path, keys.replace("-s ", f"-s {group},")))
        yield Result(f"report --group-by {group} {keys}", "s", ours, theirs, 1.2,
                     "without --group-by")


def bench_memory() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as tmp:
        path = Path(tmp) / "perf.data"
        write_accesses(path)
        yield from compare(path,
                           ["-s comm,dso,sym", "--mem-mode", "--mem-mode -s dcacheline,pid,mem"],
                           [("cacheline", "--mem-mode -s cacheline_offset,pid,mem")])


def bench_tracepoints() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as tmp:
        path = Path(tmp) / "perf.data"
        record_switches(path)
        yield from compare(path,
                           ["-s trace", "-s comm,next_pid,next_comm", "-H -s prev_state,next_pid"],
                           [("next_comm", "-s comm,next_pid,prev_state")])
