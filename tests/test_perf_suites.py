# SPDX-License-Identifier: GPL-2.0
"""'perf test' suites: every one that the series adds, and upstream's for the same code."""

import os
import subprocess
from pathlib import Path

import pytest

import perftest
from harness import BASELINE, PERF

# Not those that need a PMU, such as "perf stat metrics --for-each-cgroup test".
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
    "perf diff tests",
]


@pytest.mark.parametrize("title", perftest.added(PERF, BASELINE) + UPSTREAM)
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
