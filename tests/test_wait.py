# SPDX-License-Identifier: GPL-2.0
"""perf wait with real servers, and with other runtimes than glibc."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness import PERF, TOP, TREE, run
from steal import again_if_stolen

ENV = {**os.environ, "PERF": PERF, "PATH": f"{Path(PERF).parent}:{os.environ['PATH']}"}
QUICK = ["cpu", "backup", "stuck"]
INCIDENTS = re.findall(r"^incident_(\w+)", (TOP / "tests/incidents/incidents.sh").read_text(), re.M)


@pytest.mark.parametrize("names", [
    pytest.param(QUICK, id="quick"),
    pytest.param([name for name in INCIDENTS if name not in QUICK], id="others",
                 marks=pytest.mark.slow)])
@again_if_stolen
def test_incidents(names):
    table = run(TOP / "tests/incidents/run", *names, env=ENV)
    assert set(re.findall(r"^\| (\w+) \| (?:\d+%|Nothing)", table, re.M)) == set(names), table


def test_mutexes_of_musl(tmp_path):
    (tmp_path / "workloads").mkdir()
    shutil.copy(TREE / "tools/perf/tests/workloads/user_lock.c", tmp_path / "workloads")
    (tmp_path / "tests.h").write_text(
        "#define DEFINE_WORKLOAD(f) int main(int n, const char **v) { return f(n - 1, v + 1); }")
    run("musl-gcc", "-D_GNU_SOURCE", "-static", "-o", "user_lock", "workloads/user_lock.c",
        cwd=tmp_path)
    out = run("bash", TREE / "tools/perf/tests/shell/wait_locks.sh",
              env={**ENV, "USER_LOCK": str(tmp_path / "user_lock")})
    assert "[Ok] robust, holder=/backup" in out


GO = """package main
import ("fmt"; "sync"; "time")
func main() {
    work := make(chan int)
    var mutex sync.Mutex
    for i := 0; i < 64; i++ { go func() { for range work { mutex.Lock(); mutex.Unlock() } }() }
    fmt.Println("ready")
    for { for i := 0; i < 64; i++ { work <- i }; time.Sleep(100 * time.Millisecond) }
}"""
JAVA = """import java.util.concurrent.*;
class Pool {
    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(32);
        for (int round = 0; ; round++) {
            for (int i = 0; i < 32; i++) pool.submit(() -> {});
            if (round == 3) System.out.println("ready");
            Thread.sleep(100);
        }
    }
}"""


@pytest.mark.slow
@pytest.mark.parametrize("name, text", [("pool.go", GO), ("Pool.java", JAVA)], ids=["go", "java"])
def test_a_parked_pool_is_no_wait(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    command = ["java", name]
    if name.endswith(".go"):
        run("go", "build", "-o", "pool", name, cwd=tmp_path, env={**ENV, "HOME": str(tmp_path)})
        command = ["./pool"]

    # In a PID namespace, thread ids look like any small number.
    with subprocess.Popen(["unshare", "--pid", "--kill-child", *command], cwd=tmp_path,
                          stdout=subprocess.PIPE) as pool:
        try:
            assert pool.stdout.readline()
            time.sleep(1)
            pid = Path(f"/proc/{pool.pid}/task/{pool.pid}/children").read_text().strip()
            run(PERF, "wait", "-p", pid, "--sleeps", "-s", "reason", "-j", "--output", "out", "--",
                "sleep", "2", cwd=tmp_path)
        finally:
            pool.kill()

    rows = [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()[:-1]]
    seconds = {row["reason"]: row["wait_total_ns"] / 1e9 for row in rows}
    assert seconds["sleep"] > 6 and seconds.get("futex", 0) < 0.02, seconds
