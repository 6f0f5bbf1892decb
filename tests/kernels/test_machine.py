"""The limits of a container or a job are found, and what cannot fit is refused."""

import os
import subprocess
import sys

import pytest

from howalike.runtime import machine

GIB = 2**30
GROUPS = {
    "a container": ("0::/", {"cpu.max": "50000 100000", "memory.max": GIB}),
    "a job under a parent's limit": (
        "0::/job/step",
        {
            "job/cpu.max": "100000 100000",
            "job/memory.max": GIB,
            "job/step/cpu.max": "max 100000",
            "job/step/memory.max": "max",
        },
    ),
    "version 1": (
        "4:memory:/docker/1\n3:cpuset:/\n2:cpu,cpuacct:/docker/1",
        {
            "cpu,cpuacct/cpu.cfs_quota_us": 80000,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": GIB,
        },
    ),
}


def enter_group(own, limits, tmp_path, monkeypatch):
    for name, text in {"proc/self/cgroup": own, **{f"sys/fs/cgroup/{name}": limits[name] for name in limits}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "_ROOT", tmp_path)
    for name in "_cpu_quotas", "_memory_limits":
        monkeypatch.setattr(machine, name, getattr(machine, name).__wrapped__)


@pytest.mark.parametrize("case", GROUPS)
def test_control_groups(case, tmp_path, monkeypatch):
    enter_group(*GROUPS[case], tmp_path, monkeypatch)
    assert (machine._cpu_quotas(), [*machine._memory_limits().values()], machine.cores()) == ([1], [GIB], 1)
    assert not machine.fits(GIB)


@pytest.mark.parametrize("cached", [0, 3 * GIB])
@pytest.mark.parametrize(
    ("own", "files", "figure"),
    [
        ("0::/", ("memory.max", "memory.current", "memory.stat"), "inactive_file"),
        (
            "4:memory:/",
            ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "memory/memory.stat"),
            "total_inactive_file",
        ),
    ],
)
def test_what_other_processes_use_is_not_free(own, files, figure, cached, tmp_path, monkeypatch):
    enter_group(own, dict(zip(files, (4 * GIB, int(3.9 * GIB), f"anon 5\n{figure} {cached}"))), tmp_path, monkeypatch)
    assert machine.fits(GIB / 5) == bool(cached)
    assert cached or not machine.fits(3 * GIB)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps on memory")
def test_results_past_the_memory_are_refused_under_a_cap():
    code = """
import resource, numpy as np, howalike as ha
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
points, sets = np.random.default_rng(0).random((30_000, 2)), [{n} for n in range(30_000)]
for call in (
    lambda: ha.pdist(points),
    lambda: ha.cdist(sets, sets),
    lambda: ha.nearest(sets, k=10_000),
    lambda: ha.pairs(sets, min_similarity=0),
    lambda: ha.pairs([{1}] * 30_000, min_similarity=1),
):
    try:
        with ha.options(workers=2):
            call()
    except ValueError as error:
        print(error)
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.stdout.count("more memory than is free") == 5, done.stderr
