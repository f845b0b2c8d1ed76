# SPDX-License-Identifier: GPL-2.0
"""The OCI image under containerd in the VM, with what contrib/ asks of Kubernetes and no more."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import TOP, run

pytestmark = pytest.mark.slow

# What containerd gives a container that drops nothing.
DEFAULT_CAPABILITIES = """AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE
    NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT""".split()

CONTEND = "cgperf test -w lock_contend pipe 1 hold=100,pause=1000 pause=200"


def start_pod(pod, *options):
    """A command for tests/vm/kubernetes that starts the container of a pod's specification."""
    container, = pod["containers"]
    security = container["securityContext"]
    assert security["runAsUser"] == 0 and security["capabilities"]["drop"] == ["ALL"]
    assert not security["allowPrivilegeEscalation"]
    assert security["seccompProfile"] == {"type": "RuntimeDefault"}

    words = [*options, "--seccomp", *(f"--cap-drop=CAP_{name}" for name in DEFAULT_CAPABILITIES),
             *(f"--cap-add=CAP_{name}" for name in security["capabilities"]["add"]),
             *(f"--env={each['name']}={each['value']}" for each in container["env"])]
    if security.get("readOnlyRootFilesystem"):
        words.append("--read-only")
    if pod.get("hostPID"):
        words.append("--with-ns=pid:/proc/1/ns/pid")
    sources = {volume["name"]: volume["hostPath"]["path"] for volume in pod["volumes"]}
    for mount in container["volumeMounts"]:
        words.append(f"--mount=type=bind,src={sources[mount['name']]},dst={mount['mountPath']},"
                     f"options=rbind:{'ro' if mount.get('readOnly') else 'rw'}")
    command = container.get("command") or ["/bin/cgperf", *container["args"]]
    return (f"mkdir -p {shlex.join(sources.values())}\n"
            f'start_pod ops cgperf cgperf {shlex.join(words)} "$image" ID {shlex.join(command)}')


def debug_pod(command):
    """As 'kubectl debug node/NODE --profile=general --custom=...' makes it."""
    container = json.loads((TOP / "contrib/cgperf-debug.json").read_text())
    container.update(command=command.split(), volumeMounts=[{"name": "root", "mountPath": "/host"}])
    return {"hostPID": True, "containers": [container],
            "volumes": [{"name": "root", "hostPath": {"path": "/"}}]}


@pytest.fixture(scope="module")
def said(static_dist, tmp_path_factory):
    tmp = tmp_path_factory.mktemp("image")
    runtimes = Path(subprocess.check_output([TOP / "tests/runtimes/fetch"], text=True).strip())
    (tmp / "containerd/bin").mkdir(parents=True)
    for name in ("containerd", "containerd-shim-runc-v2", "ctr", "runc"):
        shutil.copy(runtimes / "bin" / name, tmp / "containerd/bin")

    daemonset = yaml.safe_load((TOP / "contrib/cgperf-wait.daemonset.yml").read_text())
    (tmp / "job").write_text(f"""{(TOP / "tests/vm/kubernetes").read_text()}
        echo == wait
        {start_pod(debug_pod("cgperf wait -G pod:shop/web-1 -- sleep 3"), "--rm")}
        echo == lock
        {start_pod(debug_pod(f"cgperf lock con -abg -- {CONTEND}"), "--rm")}
        {start_pod(daemonset["spec"]["template"]["spec"])} > messages 2>&1 &
        await grep -q 'culprit_pod="etl-7".* [1-9][0-9.]*$' /run/cgperf-wait/wait.prom
        echo == messages
        cat messages
        echo == status
        for status in $(grep -l '^Name:.cgperf' /proc/*/status); do cat $status; done
        echo == metrics
        cat /run/cgperf-wait/wait.prom""")
    out = run(TOP / "tests/vm/run", "--kernel", "6.12", "--file", tmp / "containerd", "--file",
              next(static_dist.glob("*.oci.tar")), "--script", tmp / "job")
    parts = re.split(r"^== (\w+)\n", out, flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


def test_the_daemonset_names_a_neighbour(said):
    series = [set(labels.split(",")) for labels, seconds in
              re.findall(r"^perf_wait_seconds_total\{(.*)\} (.*)$", said["metrics"], re.M)
              if float(seconds) >= 1]
    assert any(labels >= {'reason="cpu"', 'namespace="shop"', 'pod="web-1"', 'container="nginx"',
                          'culprit_namespace="batch"', 'culprit_pod="etl-7"',
                          'culprit_container="job"'} for labels in series), said["metrics"]
    assert not re.search(r"^perf_wait_reason_watched\{reason=\"(?!sleep).* 0$", said["metrics"],
                         re.M), said["messages"]


def test_the_daemonset_has_two_capabilities(said):
    status = dict(re.findall(r"^(\w+):\t(.*)$", said["status"], re.M))
    assert int(status["CapBnd"], 16) == 1 << 38 | 1 << 39  # CAP_PERFMON and CAP_BPF
    assert (status["Seccomp"], status["NoNewPrivs"]) == ("2", "1")


def test_kubectl_debug(said):
    assert re.search(r"pod:shop/web-1/nginx waited .*\n +\d+% +cpu +pod:batch/etl-7/job ran",
                     said["wait"]), said["wait"]


def test_lock_contention_in_a_debug_pod(said):
    assert re.search(r"^ +\d+ +[\d.]+ [num]?s .* /kubepods/", said["lock"], re.M), said["lock"]
