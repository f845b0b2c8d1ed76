# SPDX-License-Identifier: GPL-2.0
"""A real container, started by crun in the VM and selected by its id."""

import hashlib
import json
import re

import pytest

from harness import PERF, TOP, run

ID = hashlib.sha256(b"cgperf").hexdigest()

# With no cgroupsPath, where the cgroup goes and what it is called is crun's choice.
CONFIG = {
    "ociVersion": "1.0.0",
    "root": {"path": "rootfs"},
    "process": {"args": ["/busybox", "sh", "-c", "while :; do :; done"], "cwd": "/",
                "user": {"uid": 0, "gid": 0}},
    "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
               {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"}],
    "linux": {"namespaces": [{"type": kind} for kind in ("pid", "mount", "cgroup")]},
}

SCRIPT = f"""
set -e
mkdir -p bundle/rootfs
cp /usr/bin/busybox bundle/rootfs
echo '{json.dumps(CONFIG)}' > bundle/config.json
crun run --detach --bundle bundle {ID} > log 2>&1 || {{ cat log; exit 1; }}
trap 'crun delete --force {ID}' EXIT
pid=$(crun state {ID} | jq .pid)
path=$(cut -d: -f3 /proc/$pid/cgroup)
usage() {{ awk '$1 == "usage_usec" {{ print $2 }}' /sys/fs/cgroup$path/cpu.stat; }}
export -f usage
export path

echo "kernel=$path"
echo "by-id=$(perf list --cgroups container:{ID[:8]})"
echo "bare=$(perf list --cgroups {ID[:12]})"
echo "label=$(perf list --cgroups --cgroup-format=short pid:$pid)"
before=$(usage)
perf stat -x, -e cpu-clock -G container:{ID[:8]} -- \
    bash -c 'before=$(usage); sleep 5; echo "within=$(($(usage) - before))"'
echo "around=$(($(usage) - before))"
perf record -o data -q -B -F 99 -e cpu-clock -G {ID[:12]} -- sleep 1
echo "sampled=$(perf script -i data -F pid | sort -u | xargs), pid $pid"
"""


@pytest.mark.slow
def test_crun_container(tmp_path):
    (tmp_path / "job").write_text(SCRIPT)
    out = run(TOP / "tests/vm/run", "--perf", PERF, "--cgroup", "v2", "--script", tmp_path / "job")
    said = dict(re.findall(r"^([\w-]+)=(.*)$", out, re.M))

    assert ID in said["kernel"]
    assert said["by-id"] == said["bare"] == said["kernel"]
    assert said["label"] == f"container:{ID[:12]}"
    counted_ms = float(re.search(r"^([\d.]+),msec,cpu-clock,", out, re.M)[1])
    assert int(said["within"]) * 0.95 <= counted_ms * 1000 <= int(said["around"]) * 1.05
    assert re.fullmatch(r"(\d+), pid \1", said["sampled"])
