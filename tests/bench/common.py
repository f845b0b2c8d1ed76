# SPDX-License-Identifier: GPL-2.0
"""What every benchmark shares: the two binaries, cgroups, timing, reporting."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterable, Iterator, NamedTuple, Sequence

TOP = Path(__file__).resolve().parents[2]
PERF = os.environ.get("PERF", str(TOP / "build/perf"))
BASELINE = os.environ.get("BASELINE", str(TOP / "build/baseline/perf"))


class Result(NamedTuple):
    """One comparison.  It meets its goal if ours / theirs <= at_most."""
    name: str
    unit: str
    ours: float
    theirs: float
    at_most: float | None = None
    against: str = "baseline"


class Usage(NamedTuple):
    """What one command cost: seconds, seconds and megabytes."""
    wall: float
    cpu: float
    rss: float


def cgroup_mount() -> Path:
    """The cgroup v2 mount."""
    out = subprocess.check_output(["findmnt", "-fnt", "cgroup2", "-o", "TARGET"], text=True)
    return Path(out.strip())


@contextlib.contextmanager
def cgroups(names: Iterable[str]) -> Iterator[str]:
    """Make cgroups in a private subtree, and give its path below the mount."""
    root = cgroup_mount() / f"perf-bench-{os.getpid()}"
    root.mkdir()
    try:
        for name in names:
            (root / name).mkdir(parents=True, exist_ok=True)
        yield root.name
    finally:
        (root / "cgroup.kill").write_text("1")
        while "populated 1" in (root / "cgroup.events").read_text():
            time.sleep(0.01)
        for path, _, _ in os.walk(root, topdown=False):
            os.rmdir(path)


def in_cgroup(cgroup: str, argv: Sequence[str]) -> list[str]:
    """The command line that runs argv in a cgroup, given below the mount."""
    procs = cgroup_mount() / cgroup / "cgroup.procs"
    return ["sh", "-c", 'echo 0 > "$0" && exec "$@"', str(procs), *argv]


def measure(argv: Sequence[str]) -> Usage:
    """Run a command, which must succeed, and drop its output."""
    with (tempfile.TemporaryFile("w+", errors="replace") as log,
          tempfile.NamedTemporaryFile("r") as peak):
        start = time.monotonic()
        # A child's peak RSS starts at its parent's, so the parent must be small.
        proc = subprocess.Popen(["/usr/bin/time", "-f", "%M", "-o", peak.name, *argv],
                                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(proc.pid, 0)
        wall = time.monotonic() - start
        proc.returncode = os.waitstatus_to_exitcode(status)
        if proc.returncode:
            log.seek(0)
            raise RuntimeError(f"{' '.join(argv)[:200]} failed:\n{log.read()[-2000:]}")
        return Usage(wall, usage.ru_utime + usage.ru_stime, int(peak.read()) / 1024)


def medians(rounds: int, *trials: Callable[[], float]) -> list[float]:
    """Each trial's median.  They take turns, so that noise hits them alike."""
    table = [[trial() for trial in trials] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*table)]
