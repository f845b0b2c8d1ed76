# SPDX-License-Identifier: GPL-2.0
"""scripts/base, series and build, on a toy kernel with a toy series."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from harness import TOP, git, run

# Its "perf" is a script that has every feature but the one in perf.c's 'lacks' line.
MAKEFILE = """\
$(O)/perf: perf.c
\t@echo '  CC perf.o'
\t@if [ -n "$$HANG" ]; then echo half > $@; touch $$HANG; sleep 60; fi
\t@cp perf.c $@ && chmod +x $@
"""
PERF_C = """\
#!/bin/sh
lacks=nothing
[ "$1" != check ] || exec [ "$4" != $lacks ]
echo upstream "$@"
"""


class Project:
    def __init__(self, tmp):
        self.top, self.linux = tmp / "project", tmp / "linux"
        self.tree = self.top / "build/linux"
        self.perf = self.tree / "tools/perf"
        self.env = {**os.environ, "CGPERF_CACHE": str(tmp / "cache"),
                    "GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@invalid",
                    "GIT_CONFIG_GLOBAL": str(tmp / "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1"}
        (tmp / "gitconfig").write_text("[user]\nname = Tést, Ann\nemail = submitter@invalid\n")
        self.env.pop("CGPERF_LINUX", None)
        shutil.copytree(TOP / "scripts", self.top / "scripts")
        (self.top / "patches").mkdir()
        (self.top / "patches/series").touch()
        for name in (".gitattributes .gitignore .get_maintainer.ignore .mailmap MAINTAINERS "
                     "Documentation/process/index scripts/checkpatch.pl scripts/spelling.txt "
                     "scripts/get_maintainer.pl scripts/const_structs.checkpatch").split():
            (self.linux / name).parent.mkdir(parents=True, exist_ok=True)
            (self.linux / name).touch()
        (self.linux / "scripts/get_maintainer.pl").chmod(0o755)
        (self.linux / "tools/perf").mkdir(parents=True)
        for name, text in (("MANIFEST", "tools/perf\n"), ("Makefile.perf", MAKEFILE),
                           ("perf.c", PERF_C), ("notes", "one\n"),
                           ("perf-archive.sh", ""), ("perf-iostat.sh", "")):
            (self.linux / "tools/perf" / name).write_text(text)

    def script(self, name, *args, status=0, **env):
        return run(self.top / "scripts" / name, *args, status=status, cwd="/",
                   env={**self.env, **env})

    def commit(self, subject, body="Why: é.\n\n  # output", **files):
        for name, text in files.items():
            (self.perf / name.replace("_", ".")).write_text(text)
        git(self.tree, "add", "--all")
        git(self.tree, "commit", "--allow-empty", "-m", subject, "-m", body)

    def stored(self):
        return {str(path.relative_to(self.top)): path.read_bytes()
                for folder in ("patches", "tools-perf-overlay")
                for path in (self.top / folder).rglob("*") if path.is_file()}


@pytest.fixture
def toy(tmp_path):
    toy = Project(tmp_path)
    toy.script("base", "pin", "v1.0", toy.linux)
    toy.script("series", "apply")
    toy.commit("cover(toy): A toy", "Needs: nothing")
    toy.commit("perf: Fix it", perf_c=PERF_C.replace("upstream", "fixed"))
    toy.commit("perf: Only add a file", only_c="no newline at the end")
    toy.commit("perf: Add and edit", perf_c=PERF_C.replace("upstream", "ours"), new_c="new\r\n")
    toy.script("series", "save")
    return toy


def test_new_files_are_in_the_overlay_alone(toy):
    stored = toy.stored()
    assert stored["tools-perf-overlay/new.c"] == b"new\r\n"
    patch = stored["patches/toy/add-and-edit.patch"]
    assert b"X-Overlay: new.c\n" in patch and b"+echo ours" in patch and b"+new" not in patch


def test_round_trip_loses_nothing(toy):
    def history():
        return git(toy.tree, "log", "--format=%T %an %ae %aD %B", "series")

    before, stored = history(), toy.stored()
    shutil.rmtree(toy.top / "build")
    toy.script("series", "apply")
    assert history() == before
    toy.script("series", "save")
    assert toy.stored() == stored


@pytest.mark.parametrize("work", ["edit", "untracked", "commit"])
def test_unsaved_work_is_reported_and_kept(toy, work):
    toy.script("series", "status")
    mine = toy.perf / ("untracked" if work == "untracked" else "notes")
    mine.write_text("mine\n")
    if work == "commit":
        toy.commit("perf: Unsaved")
    toy.script("series", "status", status=1)
    toy.script("series", "apply", status=1)
    toy.script("build")
    (toy.top / "tools-perf-overlay/new.c").write_text("pulled\n")
    assert "changed too" in toy.script("build", status=1)
    assert mine.read_text() == "mine\n"


def test_save_does_not_undo_a_pull(toy):
    (toy.top / "tools-perf-overlay/new.c").write_text("pulled\n")
    stored = toy.stored()
    assert "has changed" in toy.script("series", "save", status=1)
    assert toy.stored() == stored
    toy.script("series", "apply")
    assert (toy.perf / "new.c").read_text() == "pulled\n"


def test_a_file_grows_over_patches_and_the_overlay_holds_it_whole(toy):
    toy.commit("perf: Edit it later", new_c="other\n")
    toy.script("series", "save")
    assert (toy.top / "tools-perf-overlay/new.c").read_text() == "other\n"

    history = git(toy.tree, "log", "--format=%s %T", "base..HEAD")
    shutil.rmtree(toy.top / "build")
    toy.script("series", "apply")
    assert git(toy.tree, "log", "--format=%s %T", "base..HEAD") == history


def test_a_new_file_is_not_removed_by_a_later_patch(toy):
    git(toy.tree, "rm", "tools/perf/new.c")
    toy.commit("perf: Remove it later")
    assert "which a later patch removes" in toy.script("series", "save", status=1)


def test_a_dropped_patch_leaves_no_file(toy):
    git(toy.tree, "reset", "--hard", "HEAD~2")
    toy.script("series", "save")
    assert sorted(toy.stored()) == ["patches/base", "patches/series", "patches/toy/cover-letter",
                                    "patches/toy/fix-it.patch"]


def test_a_patch_that_does_not_apply_is_named(toy):
    patch = toy.top / "patches/toy/fix-it.patch"
    patch.write_text(patch.read_text().replace("-echo upstream", "-echo other"))
    assert "patches/toy/fix-it.patch does not apply" in toy.script("build", status=1)


def test_a_topic_is_exported_with_just_what_it_needs(toy, tmp_path):
    """The last topic's patch has a line of the second in its context."""
    toy.commit("cover(other): Other", "Needs: nothing")
    toy.commit("perf: Other", perf_c=PERF_C.replace("upstream", "ours").replace("/sh", "/bash"))
    toy.commit("cover(last): Last", "Needs: toy")
    toy.commit("perf: Last", perf_c=PERF_C.replace("upstream", "last").replace("/sh", "/bash"))
    toy.script("series", "save")
    out = tmp_path / "out"
    assert toy.script("series", "export", "--topic", "last", out) == \
        "01-toy: 3 patches\n03-last: 1 patches\n"
    assert "these series:\n\n  A toy\n" in (out / "03-last/0000-cover-letter.eml").read_text()
    assert "there are toy, other, last" in toy.script("series", "export", "--topic", "x", out / "x",
                                                      status=1)

    git(toy.tree, "checkout", "--detach", "base")
    git(toy.tree, "am", *sorted(out.glob("*/*.patch")))
    assert (toy.perf / "perf.c").read_text() == PERF_C.replace("upstream", "last")
    assert git(toy.tree, "log", "--format=%an %ae", "base..") == "Tést, Ann submitter@invalid\n" * 4


@pytest.mark.parametrize("needs, words", [
    ("Needs: nothing", "'perf: Next' does not fit tools/perf/perf.c, changed by toy"),
    ("Needs: toy, later", "needs later: no such topic is before it"),
    ("It needs toy.", "must have one line 'Needs:")])
def test_wrong_needs_are_named(toy, needs, words):
    toy.commit("cover(next): Next", needs)
    toy.commit("perf: Next", perf_c=PERF_C.replace("upstream", "next"))
    assert words in toy.script("series", "check", status=1)


def test_export_guesses_no_author(toy, tmp_path):
    (tmp_path / "gitconfig").write_text("")
    assert "set user.name" in toy.script("series", "export", tmp_path / "out", status=1)
    assert not (tmp_path / "out").exists()


def test_blame_finds_the_commit_that_a_fix_mends(toy, tmp_path):
    """An earlier patch has moved the faulty line, and a later commit has changed its neighbour."""
    def commit(subject, text):
        (toy.linux / "tools/perf/perf.c").write_text(text)
        git(toy.linux, "add", "--all")
        git(toy.linux, "commit", "-m", subject)
        return git(toy.linux, "log", "-1", "--abbrev=12", '--format=Fixes: %h ("%s")')

    git(toy.linux, "init")
    commit("Start", PERF_C.replace("nothing", "all").replace("exec", ""))
    faulty = commit("perf: Lack nothing", PERF_C.replace("exec", ""))
    innocent = commit("perf: Use exec", PERF_C)
    git(toy.linux, "tag", "v1.0")
    git(toy.tree, "reset", "--hard", "base")
    toy.commit("cover(toy-fixes): Fixes", "Needs: nothing")
    toy.commit("perf: Move it", perf_c=PERF_C.replace("lacks=", "#\nlacks="))
    toy.commit("perf: Mend it", perf_c=PERF_C.replace("lacks=nothing", "#\nlacks=none"))
    toy.script("series", "save")

    toy.script("series", "export", tmp_path / "out", "--clone", toy.linux)
    message, _, rest = next(tmp_path.glob("out/*/0002-*")).read_text().partition("\n---\n")
    assert faulty in rest and innocent not in rest and "Fixes:" not in message

    git(tmp_path, "clone", "--depth=1", f"file://{toy.linux}", "shallow")
    assert "is shallow" in toy.script("series", "export", tmp_path / "few", "--clone",
                                      tmp_path / "shallow")
    assert "Fixes:" not in next(tmp_path.glob("few/*/0002-*")).read_text()


def test_a_damaged_base_is_named(toy):
    base = toy.script("base", "path").strip()
    with open(f"{base}/tools/perf/notes", "a") as file:
        file.write("x")
    assert f"{base} is damaged" in toy.script("base", "path", status=1)
    toy.script("base", "path", CGPERF_LINUX=str(toy.linux))
    toy.script("base", "path")


def test_a_named_source_is_verified(toy, tmp_path):
    tarball = tmp_path / "linux.tar"
    run("tar", "-cf", tarball, "-C", tmp_path, "linux")
    toy.script("base", "path", CGPERF_LINUX=str(tarball))
    tarball.write_bytes(tarball.read_bytes()[:3000])
    assert f"{tarball} is " in toy.script("base", "path", status=1, CGPERF_LINUX=str(tarball))
    (toy.linux / "tools/perf/notes").write_text("two\n")
    assert "another hash" in toy.script("base", "path", status=1, CGPERF_LINUX=str(toy.linux))


def test_moving_the_pin(toy):
    (toy.linux / "tools/perf/notes").write_text("two\n")
    toy.script("base", "pin", "v1.1", toy.linux)
    toy.script("series", "rebase")
    shutil.rmtree(toy.top / "build")
    assert toy.script("perf", "x").endswith("ours x\n")
    assert (toy.perf / "notes").read_text() == "two\n"


def test_perf_builds_only_when_it_must(toy):
    assert "building" in toy.script("perf", "a b")
    assert toy.script("perf", "a b") == "ours a b\n"
    patch = toy.top / "patches/toy/add-and-edit.patch"
    patch.write_text(patch.read_text().replace("+echo ours", "+echo newer"))
    assert toy.script("perf", "x").endswith("newer x\n")


def test_the_baseline_has_only_the_first_patch(toy):
    toy.script("build", "--baseline")
    assert run(toy.top / "build/baseline/perf") == "fixed\n"


@pytest.mark.parametrize("feature", ["bpf_skeletons", "libtraceevent"])
def test_a_build_that_lost_a_feature_fails(toy, feature):
    (toy.perf / "perf.c").write_text(PERF_C.replace("nothing", feature))
    assert f"without {feature}" in toy.script("perf", status=1)
    assert not (toy.top / "build/perf").exists()


def test_an_interrupted_build_resumes(toy, tmp_path):
    started = tmp_path / "started"
    build = subprocess.Popen([toy.top / "scripts/build"], start_new_session=True,
                             env={**toy.env, "HANG": str(started)})
    while not started.exists():
        assert build.poll() is None
        time.sleep(0.05)
    os.killpg(build.pid, signal.SIGKILL)
    build.wait()
    assert toy.script("perf", "x").endswith("ours x\n")
