#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""tests/compile.py COMMIT...: do these commits of build/linux compile, and would they link?

This takes seconds for a commit, where make takes up to minutes.  It compiles, with the flags
of the real build but -O0, each file that differs from the baseline's, and each that includes a
header from which lines were taken.  The baseline's objects stand in for the rest, and nm for the
linker.  Results are kept in build/compile, so that no file is compiled twice with the same headers.

Makefiles, parsers and tools/lib are not looked at: that is left to make.
"""

import contextlib
import fcntl
import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import TOP, TREE, git, run

OURS, THEIRS = TOP / "build/obj", TOP / "build/baseline/obj"
BASE = TOP / "build/baseline/linux"
STATE = TOP / "build/compile"
LINUX, GENERATED = STATE / "linux", STATE / "generated"
PERF = LINUX / "tools/perf"


def sort_symbols(table):
    """The names that nm shows as defined, and those that it shows as needed."""
    return re.findall(r"^(\S+) [^Uwv]", table, re.M), re.findall(r"^(\S+) U", table, re.M)


def symbols(*objects):
    return sort_symbols(run("nm", "-gP", *objects))


@functools.cache
def perfs_own_symbols():
    return set(symbols(*OURS.glob("*-in.o"), *THEIRS.glob("*-in.o"))[0])


def saved_command(obj, unit):
    return obj / unit.parent / f".{unit.name}.cmd"


@functools.cache
def baseline_units():
    """For each object of the baseline, the files that it was made of and its symbols."""
    moved = functools.cache(
        lambda name: os.path.normpath(PERF / name.replace(str(BASE), str(LINUX))))
    objects = [obj for obj in THEIRS.rglob("*.o") if obj.name[-5:] != "-in.o"
               and not re.match(r"lib|.*/\.tmp/", str(obj.relative_to(THEIRS)))]
    tables = re.split(r"^\S+\.o:\n", run("nm", "-gP", "--quiet", *objects), flags=re.M)[1:]
    found = {}
    for obj, table in zip(objects, tables, strict=True):
        unit = obj.relative_to(THEIRS)
        names = re.findall(r"^ +(?!/usr/)(\S+) \\$", saved_command(THEIRS, unit).read_text(), re.M)
        found[unit] = set(map(moved, names)), sort_symbols(table)
    return found


@functools.cache
def listed(build_file):
    """The objects and folders that the text of a Build file lists."""
    kinds = " ".join(f"$(perf{kind}-y)" for kind in ("", "-util", "-test", "-ui", "-bench"))
    return subprocess.run(
        ["make", "-srf", "-", "list"], check=True, capture_output=True, text=True, cwd=PERF,
        input=f"srctree={LINUX}\ninclude {OURS}/.config-detected\n{build_file}\n"
              f"list:\n\t@echo {kinds}\n").stdout.split()


def units(folder=Path()):
    for name in set(listed((PERF / folder / "Build").read_text())):
        if name.endswith("/"):
            yield from units(folder / name)
        elif name.endswith(".o"):
            yield folder / name


@functools.cache
def cc_command(unit):
    saved = saved_command(OURS if (OURS / unit).exists() else THEIRS, unit).read_text()
    line = re.search(r"^cmd_\S+ := (.*) -c -o ", saved, re.M)[1].replace("$(pound)", "#")
    for old, new in (TREE, LINUX), (BASE, LINUX), (OURS, THEIRS):
        line = line.replace(str(old), str(new))
    compiler, *flags = (word for word in shlex.split(line)
                        if not word.startswith(("-Wp,-M", "-D_FORTIFY_SOURCE")))
    return [compiler, f"-I{GENERATED}", f"-I{GENERATED}/util", f"-I{LINUX}/tools/lib/perf/include",
            *flags, "-O0", "-g0"]


def clang_command():
    """As in bpf_skel.mak, which saves no command."""
    return ["clang", "-g", "-O2", "-fno-stack-protector", "--target=bpf", "-Wall", "-Werror",
            "-mcpu=v3", "-fms-extensions", "-Wno-microsoft-anon-tag",
            f"-I{THEIRS}/util/bpf_skel", f"-I{THEIRS}/libbpf/include",
            f"-I{LINUX}/tools/include/uapi", "-idirafter", "/usr/include",
            "-idirafter", f"/usr/include/{os.uname().machine}-linux-gnu",
            "-include", f"{THEIRS}/PERF-VERSION-FILE", "-include", "util/bpf_skel/perf_version.h"]


@functools.cache
def content(name):
    """Forgotten with each commit."""
    return hashlib.sha1(Path(name).read_bytes()).hexdigest() if os.path.exists(name) else None


def compiled(source, command, digest):
    """The files that went into the object, and what digest() makes of it."""
    key = hashlib.sha1(f"{command} {source} {content(str(source))}".encode()).hexdigest()
    folder = STATE / "results" / key
    for path in folder.glob("*.json"):
        inputs, result = json.loads(path.read_text())
        if all(content(name) == value for name, value in inputs.items()):
            return inputs, result

    folder.mkdir(parents=True, exist_ok=True)
    obj = folder / source.with_suffix(".o").name
    run(*command, "-MMD", "-MF", folder / "inputs", "-c", "-o", obj, source.relative_to(PERF),
        cwd=PERF, env={**os.environ, "CCACHE_DISABLE": "1",
                       "PATH": f"/usr/lib/llvm-19/bin:{os.environ['PATH']}"})
    names = (os.path.normpath(PERF / name)
             for name in (folder / "inputs").read_text().split()[1:] if name != "\\")
    inputs = {name: content(name) for name in names}
    result = digest(obj)
    obj.write_text(json.dumps([inputs, result]))
    obj.rename(folder / f"{len(list(folder.glob('*.json')))}.json")
    return inputs, result


def make_skeleton(name):
    """Returns the files that went into it."""
    inputs, text = compiled(PERF / f"util/bpf_skel/{name}.bpf.c", clang_command(), lambda obj: run(
        THEIRS / "util/bpf_skel/.tmp/bootstrap/bpftool", "gen", "skeleton", obj))
    # Without the program itself, what includes the header is compiled less often.
    text = re.sub(r'"\\\n.*?";', '"";', text, flags=re.S)
    (GENERATED / f"util/bpf_skel/{name}.skel.h").write_text(text)
    return inputs


@contextlib.contextmanager
def checked_out(commit, folder):
    """Touches only the files that differ.  Tests that run at once take turns with a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        git(TREE, f"--work-tree={folder}", "read-tree", "--reset", "-u", commit,
            env={**os.environ, "GIT_INDEX_FILE": str(folder.parent / "index")})
        yield


def compile_all(commit):
    content.cache_clear()
    shutil.rmtree(GENERATED, ignore_errors=True)
    for folder in "util/bpf_skel", "util/output":
        (GENERATED / folder).mkdir(parents=True)
    shutil.copy(OURS / "util/output/flame-html.h", GENERATED / "util/output")
    baseline, first = baseline_units(), git(BASE, "rev-parse", "HEAD").strip()
    rows = [line.split("\t") for line in git(TREE, "diff", "--numstat", "--no-renames", first,
                                             commit, "--", "tools/perf").splitlines()]
    changed = {str(LINUX / name) for _, _, name in rows}
    shrunk = {str(LINUX / name) for _, removed, name in rows if removed != "0"}

    def build(unit):
        source, old = PERF / unit.with_suffix(".c"), baseline.get(unit)
        if old and str(source) not in changed and not (source.exists() and old[0] & shrunk):
            return old
        return compiled(source, cc_command(unit), symbols)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        wanted = set(re.findall(r"(\w+)\.skel\.h", (PERF / "util/Build").read_text()))
        skeletons = list(pool.map(make_skeleton, wanted))
        results = list(pool.map(build, set(units())))

    used = set().union(*(inputs for inputs, _ in results))
    used.update(*skeletons)
    idle = [name for name in changed - used if name.endswith((".c", ".h")) and content(name)
            and not os.path.exists(name.replace(str(LINUX), str(BASE)))]
    assert not idle, f"nothing compiles {idle}"

    defined = set().union(*(names for _, (names, _) in results))
    needed = set().union(*(names for _, (_, names) in results))
    missing = (needed - defined) & perfs_own_symbols()
    assert not missing, f"nothing defines {sorted(missing)}"


def check(commit):
    """Fails with the compiler's words, or with the names that are missing."""
    with checked_out(commit, LINUX):
        compile_all(commit)


def main():
    failed = False
    for commit in sys.argv[1:]:
        title = git(TREE, "log", "-1", "--format=%h %s", commit).strip()
        try:
            check(commit)
            print(f"ok    {title}", flush=True)
        except AssertionError as error:
            print(f"FAIL  {title}\n{str(error).split(': exit ')[-1]}", flush=True)
            failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
