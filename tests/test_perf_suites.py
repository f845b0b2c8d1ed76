# SPDX-License-Identifier: GPL-2.0
"""'perf test' suites: every one that the series adds, and upstream's for the same code."""

import os
import subprocess
from pathlib import Path

import pytest

import perftest
from harness import BASELINE, PERF, TREE
from steal import again_if_stolen

# Not those that need a PMU, such as perf mem's and perf c2c's, nor those that change the machine,
# such as those that add probes or turn on SCHEDSTATS.
UPSTREAM = [
    "Cumulate child hist entries",
    "Filter hist entries",
    "Match and link multiple hists",
    "Sort output of hist entries",
    "Event expansion for cgroups",
    "Parse and process metrics",
    "Synthesize stat config",
    "kernel lock contention analysis test",
    "perf stat tests",
    "perf stat CSV output linter",
    "perf stat JSON output linter",
    "perf stat STD output linter",
    "perf stat csv summary test",
    "perf stat --bpf-counters --for-each-cgroup test",
    "perf top tests",
    "perf report --hierarchy",
    "perf record tests",
    "perf record offcpu profiling tests",
    "perf record sample filtering (by BPF) tests",
    "perf record sideband tests",
    "perf trace BTF general tests",
    "perf trace enum augmentation tests",
    "perf trace exit race",
    "perf trace record and replay",
    "perf trace summary",
    "perf script tests",
    "perf script python tests",
    "perf sched tests",
    "Validate CPU and domain pairing in perf sched stats snapshots",
    "perf kwork tests",
    "perf list tests",
    "perf header tests",
    "'perf data convert --to-json' command test",
    "Sample parsing",
    "Parse sched tracepoints fields",
    "Test that perf report includes file offsets and event type names in diagnostic messages.",
    "Test that perf report handles truncated perf.data gracefully "
    "(no crash, no segfault — clean error exit).",
]
SLOW_UPSTREAM = [
    "perf annotate basic tests",
    "perf diff tests",
    "perf evlist tests",
    "perf pipe recording and injection test",
    "perf script --dlfilter tests",
    "perf script task-analyzer tests",
    "perftool-testsuite_report",
    "Zstd perf.data compression/decompression",
    "Zstd perf.data compression/decompression of multi-record data",
]
SHARE = perftest.needs_no_quiet(TREE)


@pytest.mark.parametrize("title", [
    *(pytest.param(title, marks=[pytest.mark.shares] if title in SHARE else [])
      for title in [*perftest.added(PERF, BASELINE), *UPSTREAM]),
    *(pytest.param(title, marks=pytest.mark.slow) for title in SLOW_UPSTREAM)])
@again_if_stolen
def test_suite(title, tmp_path):
    cases = [str(perftest.suites(PERF)[title])]
    env = {**os.environ, "PATH": f"{Path(PERF).parent}:{os.environ['PATH']}",
           "HOME": str(tmp_path)}
    if title == "kernel lock contention analysis test":
        # It skips unless nproc says 4, but its workload contends on two CPUs as well.
        env["OMP_NUM_THREADS"] = "4"
    output = subprocess.run(perftest.command(cases), cwd=tmp_path, env=env, timeout=900,
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, errors="replace").stdout
    if problems := perftest.problems(output, cases):
        pytest.fail("\n".join([output, *problems]), pytrace=False)
