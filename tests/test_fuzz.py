# SPDX-License-Identifier: GPL-2.0
"""The fuzz target builds and passes its seeds.  To fuzz: tests/fuzz/run DIR SECONDS."""

import os

from harness import PERF, TOP, run


def test_seeds(tmp_path):
    out = run(TOP / "tests/fuzz/run", tmp_path, env={**os.environ, "PERF": PERF})
    assert out.count("\nExecuted ") == len(list((TOP / "tests/fuzz/seeds").iterdir())) > 0
