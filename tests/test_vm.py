# SPDX-License-Identifier: GPL-2.0
"""Our cgroup suites on other kernels and cgroup layouts, in QEMU."""

import re
from pathlib import Path

import pytest

import perftest
from harness import BASELINE, PERF, TOP, run
from steal import again_if_stolen

# One suite for each main command.  All of them take a quarter of an hour under emulation.
MAIN = ["perf wait: CPUs and CPU limits", "lock contention: selecting and naming cgroups",
        "perf stat -G: events and their cgroups", "perf top -G, on cgroups that come and go"]


def boot(*options, suites=None):
    suites = suites or [title for title in perftest.added(PERF, BASELINE)
                        if "cgroup" in title.lower()]
    assert suites
    return run(TOP / "tests/vm/run", "--perf", PERF, *options, *suites)


def release(kernel):
    """That of the image which stands for this version: Debian may have dropped the version."""
    image = Path(run(TOP / "tests/vm/kernel", kernel).splitlines()[-1]).read_bytes()
    # The boot protocol's kernel_version
    return image[0x200 + int.from_bytes(image[0x20e:0x210], "little"):][:64].split()[0].decode()


@again_if_stolen
def test_oldest_kernel_with_cgroup_v1():
    assert f"guest: Linux {release('6.1')}," in boot("--cgroup", "v1", suites=MAIN)


@pytest.mark.shares
def test_wait_loads_on_the_newest_kernel(tmp_path):
    """Each kernel's verifier has limits of its own."""
    (tmp_path / "job").write_text("perf wait -- true")
    run(TOP / "tests/vm/run", "--perf", PERF, "--kernel", "7.3", "--script", tmp_path / "job")


@pytest.mark.slow
@pytest.mark.parametrize("kernel, cgroup", [
    ("6.1", "v1"), ("6.1", "v2"), ("6.12", "v2"), ("7.3", "v2")])
def test_wait_for_a_slow_disk(kernel, cgroup):
    boot("--kernel", kernel, "--cgroup", cgroup, "--disk", "20", suites=["perf wait: disks"])


@pytest.mark.slow
@pytest.mark.parametrize("kernel, psi", [("6.1", 1), ("6.12", 0), ("7.3", 1)])
def test_wait_for_memory(kernel, psi):
    run(TOP / "tests/vm/run", "--kernel", kernel, "--disk", "20", "--memory", "512M", "--append",
        f"psi={psi}", "--script", TOP / "tests/vm/wait-memory")


@pytest.mark.slow
@pytest.mark.parametrize("kernel, cgroup", [
    ("6.1", "v1"), ("6.1", "v2"), ("6.12", "v1"), ("6.12", "v2"), ("7.3", "hybrid"), ("7.3", "v2")])
def test_matrix(kernel, cgroup):
    assert f"guest: Linux {release(kernel)}," in boot("--kernel", kernel, "--cgroup", cgroup)


@pytest.mark.slow
def test_locks_with_preempt_rt():
    assert "-rt-" in boot("--kernel", "7.3-rt", suites=["lock contention: long waits"])


@pytest.mark.slow
def test_waits_with_preempt_rt():
    run(TOP / "tests/vm/run", "--perf", PERF, "--kernel", "7.3-rt", "--script",
        TOP / "tests/vm/waits")


@pytest.fixture(scope="module")
def arm64():
    run(TOP / "scripts/build", "--static", "aarch64")
    return [TOP / "tests/vm/run", "--arch", "aarch64"]


@pytest.mark.slow
@pytest.mark.parametrize("script", ["pmu", "waits"])
def test_arm64(arm64, script):
    run(*arm64, "--kernel", "7.3", "--script", TOP / "tests/vm" / script)


@pytest.mark.slow
def test_eight_cpus_with_one_offline():
    assert "7 CPUs" in boot("--kernel", "7.3", "--cpus", "8", "--offline", "3")


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["6.1", "7.3"])
def test_stat_counts_a_cpu_that_returns(kernel):
    run(TOP / "tests/vm/run", "--kernel", kernel, "--script", TOP / "tests/vm/stat-hotplug")


@pytest.mark.slow
def test_kconfig_fragment_is_enough():
    image = run(TOP / "tests/vm/build-kernel").splitlines()[-1]
    report = run(TOP / "tests/vm/run", "--kernel", image, "--script", TOP / "scripts/check-kernel")
    assert re.findall(r"^no +(.*)", report, re.M) == ["hardware events"]
    boot("--kernel", image)


@pytest.mark.slow
def test_kconfig_fragment_is_minimal():
    assert re.findall(r"^CONFIG_(\w+)=y$", run(TOP / "tests/vm/build-kernel", "--redundant"),
                      re.M) == [
        "PERF_EVENTS",  # x86 selects it; other architectures do not
        "KALLSYMS",  # tracing selects it, but top and report need it without tracing too
        "UNWINDER_ORC",  # the default, which tinyconfig changes
        "DEBUG_KERNEL",  # EXPERT selects it; BTF needs it without EXPERT too
    ]


@pytest.mark.slow
def test_check_kernel_on_the_oldest_kernel():
    report = run(TOP / "tests/vm/run", "--cgroup", "v1", "--script", TOP / "scripts/check-kernel")
    assert "yes  lock con -b, by cgroup" in report
    assert re.search(r"^no +lock holders.*\n +needs .*contended_release", report, re.M)
