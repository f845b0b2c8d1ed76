# SPDX-License-Identifier: GPL-2.0
"""The shape of the series: what lets a maintainer take one topic, and review each patch at once."""

import re
from pathlib import Path

import pytest

from harness import TREE, git
from series import TOPICS, alone

MOST_LINES = 399
MOST_PATCHES = 15
FIRST_FEW = 5

# The exceptions, each with its reason.  One that is not needed any more fails too.
LATE_TOPICS = {
    "stat-speed": "it changes no output",
    "cgroup-select": "perf list --cgroups, its smallest user, needs all forms of a selector",
    "wait-tables": "a library that lock contention, perf stat and perf wait share",
    "lock-keys": "-g must not lose what it has today when it moves to the new collector",
    "stat-rows": "perf stat moves to the rows in one step, or it would lose a kind of counter",
    "wait": "its first row takes a state machine, BPF programs, a loader and keys",
    "container-symbols": "it starts with four fixes, which change no man page",
    "wait-log": "the stored format must be whole before a user can write it",
    "wait-log-read": "a log that is read in part would give wrong numbers",
    "tui-keys": "a fix and a helper for the TUI, which no man page or shell test covers",
    "wait-top": "its first screen takes a model, a history and their drawing",
}
UNTESTED_TOPICS = {
    "run-fixes": "its tests use -G too, and so are in cgroup-cleanup",
    "stat-speed": "no test judges speed",
    "tui-keys": "it takes a terminal: see test_wait_top.py",
}
UNSHOWN_FIXES = {subject: reason for reason, subjects in {
    "it takes a race, or a busy machine": [
        "perf top: Do not miss the last wakeup on exit",
        "perf top: Keep the events of one pass together",
        "perf lock contention: Know an interrupt of user mode on x86"],
    "it takes two containers, whose test comes with a later fix": [
        "perf top: Tell apart files that have the same path in two containers"],
    "it takes a PMU": [
        "perf stat: Scale a cgroup's count once, not for each CPU"],
    "it only saves time, or prepares another patch": [
        "perf machine: Find the end of the kernel in one pass over kallsyms",
        "perf sort: Find where a print format shows a tracepoint's field",
        "perf hist: Do not ask of every key whether it is a tracepoint's field",
        "perf lock: Move the names of lock types out of the builtin"],
}.items() for subject in subjects}


def is_test(path):
    return path.startswith("tools/perf/tests/")


def length(patch):
    """Without its tests, and without the files that it deletes whole."""
    return sum(len(re.findall(r"\n[-+]", diff.partition("\n@@ ")[2]))
               for path, diff in patch.files().items()
               if not is_test(path) and not diff.startswith("deleted file"))


def patches(topics=TOPICS.values()):
    return [patch for topic in topics for patch in topic.patches]


def fix_topics():
    return [topic for topic in TOPICS.values() if topic.name.endswith("-fixes")]


@pytest.mark.parametrize("name", TOPICS)
def test_topic_applies_on_just_what_it_needs(name):
    """No build would notice that a shell test lacks a library or a workload."""
    tree = alone(name)
    present = git(TREE, "ls-tree", "-r", "--name-only", f"{tree}:tools/perf/tests").split()
    added = "".join(line for patch in TOPICS[name].patches for path, diff in patch.files().items()
                    if path.startswith("tools/perf/tests/shell/")
                    for line in re.findall(r"^\+.*\n", diff, re.M))
    wanted = {f"shell/{path}" for path in re.findall(r"\blib/\w+\.sh", added)}
    wanted |= {f"workloads/{name}.c" for name in re.findall(r"perf test -w (\w+)", added)}
    assert wanted <= set(present)


def test_patches_are_short():
    assert not {patch.subject: length(patch) for patch in patches() if length(patch) > MOST_LINES}


def test_topics_are_short():
    assert not [name for name, topic in TOPICS.items() if len(topic.patches) > MOST_PATCHES]


def test_a_new_file_is_compiled_by_its_patch():
    """The patch lists it in a Build file or includes it.  The slow checks ask the compiler."""
    for patch in patches():
        added = "".join(re.findall(r"^\+(?!\+).*\n", patch.diff, re.M))
        for path, diff in patch.files().items():
            if diff.startswith("new file") and re.fullmatch(r"tools/perf/.*\.[ch]", path):
                name = re.sub(r"\.c$", ".o", Path(path).name.replace(".bpf.c", ".skel.h"))
                assert re.search(rf'(#include "|\+= |SKEL_OUT\))(\S*/)?{re.escape(name)}', added), \
                    f"{patch.subject}: {path}"


def test_a_topic_soon_does_something_for_a_user():
    """One of its first patches is a fix, or changes a man page or a test of a command."""
    late = {name for name, topic in TOPICS.items()
            if topic not in fix_topics() and not any(
                re.search(r"/Documentation/|/tests/shell/", path)
                for patch in topic.patches[:FIRST_FEW] for path in patch.paths())}
    assert late == LATE_TOPICS.keys()


def test_a_topic_brings_its_tests():
    untested = {name for name, topic in TOPICS.items()
                if not any(is_test(path) for patch in topic.patches for path in patch.paths())}
    assert untested == UNTESTED_TOPICS.keys()


def test_fixes_need_no_feature():
    for topic in fix_topics():
        assert all(other.name == "basics" or other in fix_topics() for other in topic.needs), topic


def test_a_fix_shows_a_reproducer():
    """A command in its message, or a test."""
    unshown = {patch.subject for patch in patches(fix_topics())
               if not re.search(r"^ +[$#] \S*[a-z]", patch.message, re.M)
               and not any(map(is_test, patch.paths()))}
    assert unshown == UNSHOWN_FIXES.keys()
