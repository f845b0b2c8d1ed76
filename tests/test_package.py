# SPDX-License-Identifier: GPL-2.0
"""cgperf as a new user gets it, in a bare Debian 12: the .deb, the tarball, and a clone."""

import re
import shutil
from pathlib import Path

import pytest

from harness import TOP, run

pytestmark = pytest.mark.slow

# In a mount namespace of its own, with this machine's kernel file systems.
ENTER = """
mount --bind "$0" "$0"
for fs in proc sys dev; do mount --rbind /$fs "$0/$fs"; done
cd "$0" && pivot_root . mnt && umount -l /mnt
exec env HOME=/root PATH=/usr/sbin:/usr/bin bash -ec "unset CGPERF_CACHE; $1"
"""

THE_THREE_COMMANDS = """
$perf lock con -abg -- $perf bench sched messaging -g 2
$perf stat --for-each-cgroup / -- sleep .1
timeout --preserve-status -s INT 5 $perf top -G / --stdio -d 1 -E 10
"""


def inside(root, script):
    return run("unshare", "--mount", "bash", "-ec", ENTER, root, script)


def check_the_three_commands(root, perf):
    output = inside(root, f"perf={perf}\n{THE_THREE_COMMANDS}")
    assert re.search(r"contended +total wait.* cgroup\n\n +\d+ .* /", output), output
    assert re.search(r"[\d.]+ +msec cpu-clock +/", output), output
    assert re.search(r"[\d.]+% +.*\[k\] \w+", output), output


@pytest.fixture(scope="module")
def debian(tmp_path_factory):
    root = tmp_path_factory.mktemp("debian")
    root.chmod(0o755)
    mirror = run("bash", "-c", '. "$0" && debian_mirror', TOP / "scripts/lib/debian.sh").strip()
    run("debootstrap", "--variant=minbase", "bookworm", root, mirror)
    # What it takes to reach the mirror from this machine.
    for name in ("etc/hosts", "etc/resolv.conf"):
        shutil.copy(Path("/", name), root / name)
    (root / "etc/apt/apt.conf.d/proxy").write_text(run("apt-config", "dump", "Acquire::http"))
    yield root
    shutil.rmtree(root)


@pytest.fixture
def root(debian, tmp_path):
    run("cp", "-a", debian, tmp_path / "root")
    yield tmp_path / "root"
    shutil.rmtree(tmp_path / "root")


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(TOP / "scripts/package", dist)
    return dist


def test_deb_installs_beside_the_distributions_perf(root, dist):
    shutil.copy(next(dist.glob("*.deb")), root / "tmp/cgperf.deb")
    inside(root, "apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install -y "
           "--no-install-recommends linux-perf man-db bash-completion /tmp/cgperf.deb")
    assert "perf version 6.1" in inside(root, "perf --version")
    check_the_three_commands(root, "cgperf")
    for command in ("man cgperf-lock", "cgperf lock --help"):
        assert "CGROUP SELECTORS" in inside(root, command)
    assert "yes  kernel symbols" in inside(root, "cgperf check-kernel")
    assert "--lock-cgroup" in inside(root, """
        set +e; . /usr/share/bash-completion/bash_completion; __load_completion cgperf
        COMP_WORDS=(cgperf lock contention --lock-c) COMP_CWORD=3 COMP_LINE="${COMP_WORDS[*]}"
        COMP_POINT=${#COMP_LINE}; _cgperf; echo "${COMPREPLY[@]}" """)


def test_tarball_runs_anywhere_with_no_other_package(root, dist):
    (root / "opt/x").mkdir()
    run("tar", "-xf", next(dist.glob("*.tar.gz")), "-C", root / "opt/x", "--strip-components=1")
    check_the_three_commands(root, "/opt/x/bin/cgperf")
    output = inside(root, "/opt/x/bin/cgperf test 'perf top --stdio'")
    assert ": Ok" in output and "FAILED!" not in output, output


def test_readme_commands_in_a_clone(root):
    run("git", "clone", "--quiet", "--upload-pack", "git -c safe.directory='*' upload-pack",
        TOP.as_uri(), root / "root/cgperf")
    demo, tests = re.findall(r"^    (\S+)$", (TOP / "README").read_text(), re.M)[:2]
    assert "held by" in inside(root, f"cd /root/cgperf; {demo}")
    check_the_three_commands(root, "/root/cgperf/scripts/perf")
    assert re.search(r"\n\d+ passed, 0 failed, 0 skipped\n$",
                     inside(root, f"cd /root/cgperf; {tests}"))
