# SPDX-License-Identifier: GPL-2.0
"""Linters, on what this project wrote and on none of upstream's lines."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import TOP, TREE, git, run

# The kinds of checkpatch's warnings that may remain, each with its reason.
ALLOWED = {
    "FILE_PATH_CHANGES": "MAINTAINERS already covers all of tools/perf",
    "COMMIT_LOG_LONG_LINE": "quoted output is not wrapped",
    "LONG_LINE_STRING": "a message stays on one line, so that it can be searched for",
    "PREFER_DEFINED_ATTRIBUTE_MACRO": "BPF programs do not have __aligned()",
    "VOLATILE": "BPF's 'const volatile' switches, and memory that signals or other tasks change",
}


def sources(suffix, interpreter):
    names = git(TOP, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    found = [name for name in names if (TOP / name).is_file() and (
        name.endswith(suffix) or re.match(rb"#!.*" + interpreter, (TOP / name).read_bytes()))]
    assert found
    return found


def patches():
    log = git(TREE, "log", "--reverse", "--format=%H %s", "base..HEAD").splitlines()
    return [line.split()[0] for line in log if not line.split()[1].startswith("cover(")]


def checkpatch(commit):
    mail = git(TREE, "format-patch", "-1", "--stdout", commit)
    out = subprocess.run(["scripts/checkpatch.pl", "--no-tree", "--no-signoff", "--quiet",
                          "--terse", "--showfile", "--show-types", "--no-summary", "-"],
                         cwd=TREE, input=mail, capture_output=True, text=True)
    assert out.returncode in (0, 1), out.stderr
    return [f"{commit[:8]} {line}" for line in out.stdout.splitlines()
            if not any(f"WARNING:{kind}:" in line for kind in ALLOWED)]


def test_checkpatch():
    with ThreadPoolExecutor(4) as pool:
        found = [line for lines in pool.map(checkpatch, patches()) for line in lines]
    assert not found, "\n".join(found)


def test_patches_name_the_llm_and_leave_the_sign_off():
    for commit in patches():
        message = git(TREE, "log", "-1", "--format=%B", commit)
        assert "\nAssisted-by: LLM\n" in message, message
        assert "Signed-off-by:" not in message, message


def test_shellcheck():
    scripts = sources(".sh", b"sh\n")
    overlay = [name for name in scripts if name.startswith("tools-perf-overlay/")]
    run("shellcheck", "-x", *(name for name in scripts if name not in overlay), cwd=TOP)
    # Where their libraries are, and as strictly as perf's own build checks them.
    run("shellcheck", "-x", "-P", "SCRIPTDIR", "-S", "warning",
        *(name.partition("/")[2] for name in overlay), cwd=TREE / "tools/perf")


def test_flake8():
    run("flake8", "--max-line-length=100", *sources(".py", b"python"), cwd=TOP)


def test_mypy(tmp_path):
    python = [name for name in sources(".py", b"python") if name.startswith("scripts/")]
    run("mypy", "--strict", "--scripts-are-modules", "--cache-dir", tmp_path, *python, cwd=TOP)
