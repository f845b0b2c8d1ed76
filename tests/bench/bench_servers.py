# SPDX-License-Identifier: GPL-2.0
"""What perf wait costs Redis, PostgreSQL, and system calls that do not wait.

A server's speed moves by a tenth from one second to the next, which hides a cost of 1%.  So
one long run is cut into short slices, in which the tracers' programs are attached by turns.
"""

import contextlib
import ctypes
import os
import re
import socket
import statistics
import struct
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Sequence

from bench_lock import BPF_ENABLE_STATS, BPF_PROG_GET_FD_BY_ID, bpf, fdinfo, programs, tracing
from common import PERF, TOP, Result

WAIT = [PERF, "wait"]
RUNQLAT = ["/usr/sbin/runqlat"]
BPF_PROG_LOAD = 5
BPF_RAW_TRACEPOINT_OPEN = 17
BPF_PROG_TYPE_RAW_TRACEPOINT = 17
RETURN_0 = bytes.fromhex("b700000000000000 9500000000000000")
SLICE = 0.04
BATCHES = 20
# By then perf has stopped tracing the releases of locks, unless a thread spins for long.
SETTLED = 15

# Does, or waits for, a slice of work, and gives the seconds and the operations.
Work = Callable[[], tuple[float, int]]


class Hook(NamedTuple):
    program: int
    tracepoint: str
    # A program with BTF knows its tracepoint, and may not be told.
    has_btf: bool = True

    def attach(self) -> int:
        name = ctypes.create_string_buffer(self.tracepoint.encode())
        return bpf(BPF_RAW_TRACEPOINT_OPEN,
                   struct.pack("QI", 0 if self.has_btf else ctypes.addressof(name), self.program))


@contextlib.contextmanager
def closing(hooks: list[Hook]) -> Iterator[list[Hook]]:
    assert hooks
    try:
        yield hooks
    finally:
        for hook in hooks:
            os.close(hook.program)


def hooks_of(tracer: Sequence[str], seconds: float = 1) -> list[Hook]:
    """The programs that a tracer had attached.  They know the tasks that exist by now."""
    with tracing(tracer) as pid:
        time.sleep(seconds)
        return [Hook(bpf(BPF_PROG_GET_FD_BY_ID, struct.pack("III", int(link["prog_id"]), 0, 0)),
                     link["tp_name"])
                for link in fdinfo(pid, "link") if link["link_type"] == "raw_tracepoint"]


def emptied(hooks: list[Hook]) -> list[Hook]:
    """Programs that return at once, on the same tracepoints: the least that a tracer can cost."""
    code, licence = ctypes.create_string_buffer(RETURN_0), ctypes.create_string_buffer(b"GPL")
    attr = struct.pack("IIQQ", BPF_PROG_TYPE_RAW_TRACEPOINT, len(RETURN_0) // 8,
                       ctypes.addressof(code), ctypes.addressof(licence))
    return [Hook(bpf(BPF_PROG_LOAD, attr), hook.tracepoint, False) for hook in hooks]


def with_hooks(hooks: list[Hook], work: Work) -> tuple[float, int]:
    links = [hook.attach() for hook in hooks]
    try:
        # To attach or detach stops every CPU for a moment.
        time.sleep(SLICE / 4)
        return work()
    finally:
        for link in links:
            os.close(link)


def sliced(operation: str, work: Work, seconds: float) -> Iterator[Result]:
    """The time for an operation under each tracer, with the standard error of its ratio."""
    def cost(slices: Sequence[tuple[float, int]]) -> float:
        return 1e6 * sum(elapsed for elapsed, _ in slices) / sum(done for _, done in slices)

    batches = []
    with (closing(hooks_of(WAIT, SETTLED)) as ours, closing(hooks_of(WAIT)) as early,
          closing(hooks_of(RUNQLAT)) as theirs, closing(emptied(ours)) as empty):
        for _ in range(BATCHES):
            rounds, end = [], time.monotonic() + seconds / BATCHES
            while time.monotonic() < end:
                rounds.append([with_hooks(hooks, work)
                               for hooks in ([], ours, early, theirs, empty)])
            batches.append([cost(slices) for slices in zip(*rounds)])

    bare = statistics.mean(batch[0] for batch in batches)
    names = [f"wait, time for {operation}", "its first 10 s", "runqlat", "empty programs"]
    for i, name in enumerate(names, 1):
        ratios = [batch[i] / batch[0] for batch in batches]
        yield Result(f"{name} (+-{statistics.stdev(ratios) / BATCHES ** .5:.3f})", "us",
                     bare * statistics.mean(ratios), bare, 1.02 if i == 1 else None, "untraced")


def counted_by(count: Callable[[], int]) -> Work:
    def work() -> tuple[float, int]:
        first, start = count(), time.monotonic()
        time.sleep(SLICE)
        done = count() - first
        return time.monotonic() - start, done
    return work


def bpf_share(name: str, tracer: Sequence[str] = WAIT) -> Result:
    """The kernel's count of BPF time, in the time of all CPUs."""
    with tracing(tracer) as pid:
        stats = bpf(BPF_ENABLE_STATS, bytes(4))
        time.sleep(3)
        os.close(stats)
        return Result(name, "s", sum(p.ns for p in programs(pid)) / 1e9,
                      3 * len(os.sched_getaffinity(0)), None, "CPU time")


@contextlib.contextmanager
def running(*argv: str | Path, until: Path) -> Iterator[None]:
    """A server, or its client, once there is the socket."""
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                          cwd=until.parent) as proc:
        try:
            while not until.exists() and proc.poll() is None:
                time.sleep(0.1)
            time.sleep(1)
            yield
            assert proc.poll() is None, f"{argv[0]} has ended"
        finally:
            proc.terminate()


@contextlib.contextmanager
def servers() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as tmp:
        os.chmod(tmp, 0o755)
        subprocess.check_call([TOP / "tests/incidents/servers", Path(tmp, "kit")])
        yield Path(tmp, "kit")


def under_load(operation: str, count: Callable[[], int]) -> Iterator[Result]:
    yield from sliced(operation, counted_by(count), 180)
    yield bpf_share("wait, BPF time")
    yield bpf_share("runqlat, the same", RUNQLAT)


def bench_redis() -> Iterator[Result]:
    def commands() -> int:
        asker.sendall(b"INFO stats\r\n")
        return int(re.findall(rb"total_commands_processed:(\d+)", asker.recv(1 << 16))[0])

    with (servers() as kit,
          running(kit / "bin/redis-server", "--port", "0", "--unixsocket", "redis", "--save", "",
                  until=kit / "redis"),
          running(kit / "bin/redis-benchmark", "-s", "redis", "-q", "-l", "-t", "get",
                  until=kit / "redis"),
          socket.socket(socket.AF_UNIX) as asker):
        asker.connect(str(kit / "redis"))
        yield from under_load("a GET of Redis", commands)


def bench_postgres() -> Iterator[Result]:
    def transactions() -> int:
        assert asker.stdin and asker.stdout
        print("select pg_snapshot_xmax(pg_current_snapshot());", file=asker.stdin, flush=True)
        return int(asker.stdout.readline())

    with servers() as kit:
        pg, data = next(kit.glob("usr/lib/postgresql/*/bin")), kit / "database"
        login, listening = ["-h", str(data), "-U", "postgres"], data / ".s.PGSQL.5432"
        with (running("setpriv", "--reuid", "nobody", "--regid", "65534", "--clear-groups",
                      pg / "postgres", "-D", data, "-h", "", "-k", data, until=listening),
              running(pg / "pgbench", *login, "-nc", "4", "-T", "600", "postgres",
                      until=listening),
              subprocess.Popen([pg / "psql", *login, "-XAt"], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, text=True) as asker):
            yield from under_load("a transaction of pgbench", transactions)


def bench_syscalls() -> Iterator[Result]:
    def repeat(call: Callable[[], object], times: int) -> tuple[float, int]:
        start = time.monotonic()
        for _ in range(times):
            call()
        return time.monotonic() - start, times

    def append() -> tuple[float, int]:
        page = bytes(4096)
        with tempfile.TemporaryFile(dir="/var/tmp", buffering=0) as file:
            return repeat(lambda: file.write(page), 2000)

    yield from sliced("getppid()", lambda: repeat(os.getppid, 20000), 20)
    yield from sliced("a write() that dirties a page", append, 40)
