# SPDX-License-Identifier: GPL-2.0
"""A test that measures times gets a second try if the hypervisor took the CPUs from its first."""

import functools
import time
import warnings
from pathlib import Path

import pytest

# Of one CPU.  The tests hold times to within a few percent.
TOO_MUCH = 0.02


def stolen_seconds():
    return int(Path("/proc/stat").read_text().split()[8]) / 100


def again_if_stolen(test, stolen=stolen_seconds):
    @functools.wraps(test)
    def wrapper(*args, **fixtures):
        start, before = time.monotonic(), stolen()
        try:
            test(*args, **fixtures)
        except (AssertionError, pytest.fail.Exception) as failure:
            share = (stolen() - before) / (time.monotonic() - start)
            if share < TOO_MUCH:
                raise
            warnings.warn(f"tried again, as {share:.0%} of a CPU was stolen from this:\n{failure}")
            test(*args, **fixtures)
    return wrapper
