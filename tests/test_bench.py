# SPDX-License-Identifier: GPL-2.0
"""The benchmarks' measuring stick."""

import sys

import pytest

from bench.common import measure


def test_peak_rss_is_that_of_the_command_alone():
    ballast = b"x" * (300 << 20)
    assert measure(["true"]).rss < 20
    assert 100 < measure([sys.executable, "-c", "b'x' * (100 << 20)"]).rss < 150
    del ballast


def test_a_command_that_fails_gives_no_figure():
    with pytest.raises(RuntimeError, match="no luck"):
        measure(["sh", "-c", "printf 'no %s' luck; exit 3"])
