# SPDX-License-Identifier: GPL-2.0
"""Other builds of the series: each patch alone, without features, sanitized, and the man pages."""

import os
import re

import pytest

import compile
import perftest
from harness import BASELINE, PERF, TOP, TREE, run
from series import TOPICS, alone

QUICK = ["DEBUG=1", "JEVENTS_MODEL=skylakex", "NO_LIBPYTHON=1"]

# What compile.py does not look at.
ONLY_FOR_MAKE = re.compile(r"^tools/(lib|build)/|/Makefile[^/]*$|\.(mak|[ly])$")

# As upstream's tests/make has them, each with the feature that it takes away.
VARIANTS = {
    "no-bpf-skel": (["BUILD_BPF_SKEL=0", "NO_SLANG=1"], "bpf_skeletons"),
    "no-libtraceevent": (["NO_LIBTRACEEVENT=1"], "libtraceevent"),
    "minimal": ("NO_DEMANGLE=1 NO_LIBELF=1 NO_BACKTRACE=1 NO_LIBNUMA=1 NO_LIBDW=1 NO_LIBBPF=1 "
                "NO_SDT=1 NO_LIBZSTD=1 NO_SLANG=1 NO_LIBTRACEEVENT=1 NO_LIBJANSSON=1".split(),
                "libelf"),
}


def variant(name, *make_args):
    run(TOP / "scripts/build", "--variant", name, *QUICK, *make_args)
    return TOP / f"build/variant-{name}/perf"


@pytest.mark.slow
@pytest.mark.parametrize("name", TOPICS)
def test_every_patch_compiles(name):
    for patch in TOPICS[name].patches:
        print(patch.subject)
        compile.check(patch.id)


@pytest.mark.slow
@pytest.mark.parametrize("name", TOPICS)
def test_topic_builds_on_just_what_it_needs(name):
    compile.check(alone(name))


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, topic in TOPICS.items() if any(
    ONLY_FOR_MAKE.search(path) for patch in topic.patches for path in patch.paths())])
def test_topic_builds_with_make(name):
    """The objects stay, so that make goes on from the topic before."""
    tree, obj = TOP / "build/alone/linux", TOP / "build/alone/obj"
    with compile.checked_out(alone(name), tree):
        run("bash", "-c", '. "$0/common.sh"; . "$0/make.sh"; perf_make "$@"', TOP / "scripts/lib",
            tree, obj, *QUICK, "EXTRA_CFLAGS=-g0", obj / "perf")
        run(obj / "perf", "check", "feature", "-q", "bpf_skeletons")


@pytest.mark.slow
@pytest.mark.parametrize("name", VARIANTS)
def test_without_features(name, tmp_path):
    make_args, feature = VARIANTS[name]
    perf = variant(name, "EXTRA_CFLAGS=-g0", *make_args)
    run(perf, "check", "feature", "-q", feature, status=1)

    counts = run(perf, "stat", "-x,", "-e", "cpu-clock", "--for-each-cgroup", "/", "sleep", ".1")
    assert float(counts.split(",")[0]) > 50
    data = tmp_path / "perf.data"
    run(perf, "record", "-o", data, "-e", "cpu-clock", "--all-cgroups", "-G", "/",
        perf, "test", "-w", "noploop")
    assert "perf-noploop" in run(perf, "report", "-i", data, "--stdio", "--cgroups", "/",
                                 "--group-by", "cgroup", "-s", "comm")
    # What needs the feature may be skipped, but nothing may fail.
    output = run(*perftest.command(perftest.added(str(perf), BASELINE)), cwd=tmp_path,
                 env={**os.environ, "PATH": f"{perf.parent}:{os.environ['PATH']}"})
    assert ": Ok" in output and "FAILED!" not in output, output


@pytest.mark.slow
def test_under_sanitizers(tmp_path):
    """ASan turns on perf's checks of reference counts."""
    perf = variant("asan", "EXTRA_CFLAGS=-g1 -fsanitize=address,undefined")
    suites = perftest.added(PERF, BASELINE)
    # Logs, as a case that expects a command to fail would take a report for that failure.
    env = {**os.environ, "PATH": f"{perf.parent}:{os.environ['PATH']}",
           "ASAN_OPTIONS": f"log_path={tmp_path}/report",
           "UBSAN_OPTIONS": f"log_path={tmp_path}/report"}
    output = run(*perftest.command(suites), cwd=tmp_path, env=env)
    reports = [path.read_text() for path in tmp_path.glob("report.*")]
    assert not reports + perftest.problems(output, suites), "\n".join([output, *reports])


def test_the_build_has_the_commands_that_are_scripts(tmp_path):
    env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    run(PERF, "record", "-o", "perf.data", "-e", "cpu-clock:u", PERF, "test", "-w", "noploop",
        cwd=tmp_path, env=env)
    run(PERF, "archive", cwd=tmp_path, env=env)
    assert "obj/perf/" in run("tar", "-tf", tmp_path / "perf.data.tar.bz2")


@pytest.mark.parametrize("command, page", [
    ("lock contention", "lock"), ("stat", "stat"), ("top", "top"), ("report", "report"),
    ("record", "record"), ("trace", "trace"), ("mem report", "mem"), ("wait", "wait")])
def test_man_page_has_every_new_option(command, page):
    def options(perf):
        if perf == BASELINE and command == "wait":
            return set()
        return set(run(perf, *command.split(), "--list-opts", status=130).split())

    folder = TREE / "tools/perf/Documentation"
    text = (folder / f"perf-{page}.txt").read_text()
    text += "".join((folder / name).read_text() for name in re.findall(r"include::(.*)\[", text))
    assert options(PERF) >= options(BASELINE)
    assert not [option for option in options(PERF) - options(BASELINE)
                if not re.search(rf"^{option}\b.*::$", text, re.M)]
