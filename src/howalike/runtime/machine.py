"""The cores and memory that this process may use, the limits of a container or a cluster's job included."""

import ctypes
import functools
import math
import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # as mallopt numbers them
_ROOT = Path("/")


class TooLarge(ValueError, MemoryError):
    """A result would not fit in memory."""


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def _groups(controller: str) -> Iterator[Path]:
    """The folders of the process's control group, and of each above it."""
    for line in _text(_ROOT / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # version 2 has one tree for all
            own = Path(group.lstrip("/"))
            yield from (_ROOT / "sys/fs/cgroup" / controllers / part for part in (own, *own.parents))


def _numbers(folder: Path, *files: str) -> list[int]:
    """None at all for "max" or -1, which set no limit."""
    words = " ".join(_text(folder / file) for file in files).split()
    return list(map(int, words)) if all(map(str.isdecimal, words)) else []


@functools.cache
def _cpu_quotas() -> list[int]:
    limits = (_numbers(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us") for folder in _groups("cpu"))
    return [math.ceil(limit[0] / limit[1]) for limit in limits if len(limit) == 2]


@functools.cache
def _memory_limits() -> dict[Path, int]:
    limits = {folder: _numbers(folder, "memory.max", "memory.limit_in_bytes") for folder in _groups("memory")}
    return {folder: limit[0] for folder, limit in limits.items() if limit}


def _memory_in_use(folder: Path) -> int:
    """By all the processes of a group, less the cached files that the kernel would drop to make room."""
    figures = dict(re.findall(r"(\w+) (\d+)", _text(folder / "memory.stat")))
    cached = (int(figures.get(f"total_{name}", figures.get(name, 0))) for name in ("active_file", "inactive_file"))
    return sum(_numbers(folder, "memory.current", "memory.usage_in_bytes")) - sum(cached)


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *_cpu_quotas()])


def fits(size: float) -> bool:
    """Whether `size` more bytes can be had."""
    if size < 2**26:
        return True
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    held = used.rss - getattr(used, "shared", 0)  # pages of mapped files can be given back
    room = [limit - max(held, _memory_in_use(folder)) for folder, limit in _memory_limits().items()]
    room.append(psutil.virtual_memory().available)
    if hasattr(psutil, "RLIMIT_AS"):
        caps = (process.rlimit(psutil.RLIMIT_AS)[0], used.vms), (process.rlimit(psutil.RLIMIT_DATA)[0], used.data)
        room += [cap - taken for cap, taken in caps if cap != psutil.RLIM_INFINITY]
    return size <= min(room)


def require_memory(size: float, what: str, way_out: str) -> None:
    if not fits(size):
        raise TooLarge(f"{what} would need {size / 1e9:,.1f} GB, which is more memory than is free. {way_out}")


def reuse_freed_memory() -> None:
    """For a process of our own. glibc gives each large array back at once, and every page of the next one faults."""
    if platform.libc_ver()[0] == "glibc":
        for limit in _MMAP_THRESHOLD, _TRIM_THRESHOLD:
            ctypes.CDLL(None).mallopt(limit, 2**28)
