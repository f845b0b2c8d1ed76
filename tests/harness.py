# SPDX-License-Identifier: GPL-2.0
"""Where the tests find the checkout and the two binaries, and how they run a command."""

import os
import subprocess
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]
PERF = os.environ.get("PERF", str(TOP / "build/perf"))
BASELINE = os.environ.get("BASELINE", str(TOP / "build/baseline/perf"))
TREE = TOP / "build/linux"


def run(*argv, status=0, **options):
    """Run a command, check its exit status, and return all that it printed."""
    proc = subprocess.run([str(arg) for arg in argv], stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace", **options)
    assert proc.returncode == status, f"{argv}: exit {proc.returncode}\n{proc.stdout[-20000:]}"
    return proc.stdout


def git(repo, *args, **options):
    return run("git", "-c", "safe.directory=*", "-c", "user.name=Test", "-c",
               "user.email=test@invalid", "-c", "commit.gpgsign=false", "-C", repo, *args,
               **options)
