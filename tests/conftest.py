# SPDX-License-Identifier: GPL-2.0
"""The harness's rules: which tests run at once, a skip is a failure, and a count comes last."""

import signal

import pytest

from harness import TOP, run
from parts import Part

# A background job has SIGINT ignored, and nohup SIGHUP.  The tests' commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)

# The files whose tests are right on a busy machine.  Elsewhere single tests have the mark.
SHARE = {"builds", "completion", "export", "fuzz", "layers", "lint", "recordings",
         "report_foreign", "report_mem", "report_tui", "scripts", "stat_baseline", "stat_pinned",
         "parts", "series"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem.removeprefix("test_") in SHARE:
            item.add_marker("shares")


def pytest_addoption(parser):
    parser.addoption("--part", nargs="?", const=30, type=float, metavar="MINUTES",
                     help="run for at most 30 minutes, and only tests that have yet to pass")


def pytest_configure(config):
    if config.option.part is not None:
        config.pluginmanager.register(Part(config.option.part))


@pytest.fixture(scope="session")
def static_dist(tmp_path_factory):
    """A folder with the static executables and their image."""
    dist = tmp_path_factory.mktemp("static")
    run(TOP / "scripts/package", "--static", dist)
    return dist


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"a test may not be skipped: {report.longrepr}"


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    passed, failed, errors, skipped = (
        len(reporter.stats.get(kind, ())) for kind in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
