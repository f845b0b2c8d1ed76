# SPDX-License-Identifier: GPL-2.0
"""Reading the cgroup tree, beside find."""

from typing import Iterator

from common import PERF, Result, cgroup_mount, cgroups, measure, medians

SHAPES = {
    "flat": [f"job{n}" for n in range(10_000)],
    # As on a node, where a third of the cgroups have children and must be listed.
    "in pods": [f"pod{n // 2}/container{n % 2}" for n in range(6_666)],
}


def bench_walk() -> Iterator[Result]:
    """Start to exit of a listing of every cgroup."""
    for shape, names in SHAPES.items():
        with cgroups(names):
            ours, theirs = medians(
                7, lambda: measure([PERF, "list", "--cgroups"]).wall,
                lambda: measure(["find", str(cgroup_mount()), "-type", "d"]).wall)
        yield Result(f"list 10,000 cgroups, {shape}", "s", ours, theirs, 1.5, "find")
