"""How much of this machine we may use, a container's limits included."""

import ctypes
import math
import os
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")

# The default model in a server and in its indexer; and one more worker, on camera JPEGs.
_BASE_MEMORY = 1400 * 2**20
_WORKER_MEMORY = 200 * 2**20


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [quota[0] / quota[1] for quota in _limits("cpu.max")]
    periods = _limits("cpu/cpu.cfs_period_us")
    quotas += [a[0] / b[0] for a, b in zip(_limits("cpu/cpu.cfs_quota_us"), periods, strict=False)]
    return min([cores or 1, *map(math.ceil, quotas)])


def default_workers() -> int:
    return processes_that_fit(usable_cores(), _WORKER_MEMORY)


def processes_that_fit(most: int, memory_each: int) -> int:
    """Beside the model, under a container's memory limit. At least one."""
    memory = [limit[0] for limit in _limits("memory.max") + _limits("memory/memory.limit_in_bytes")]
    return max(1, min([most, *((limit - _BASE_MEMORY) // memory_each for limit in memory)]))


def default_model_cache() -> Path:
    return platformdirs.user_cache_path("likeness")


def gpu_device() -> str | None:
    """torch's name for a usable GPU. The driver is asked, because importing torch takes seconds."""
    count = ctypes.c_int()
    with suppress(OSError):
        driver = ctypes.CDLL("libcuda.so.1")
        if driver.cuInit(0) == 0:
            driver.cuDeviceGetCount(ctypes.byref(count))
    return "cuda" if count.value else None


def lower_priority() -> None:
    """So that searches and other programs get the processor first. Children inherit it."""
    if hasattr(os, "nice"):
        os.nice(19)


def return_free_memory() -> None:
    """glibc keeps freed memory for the process until it is asked to give it back."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # musl has no such function, and needs none.
            ctypes.CDLL(None).malloc_trim(0)


def _limits(name: str) -> list[list[int]]:
    """The numbers in a control file, of our group and each above it that sets a limit."""
    group = Path()
    with suppress(OSError, IndexError):
        group = Path(OWN_CGROUPS.read_text().split("0::/")[1].strip())
    found = []
    for directory in (group, *group.parents):
        with suppress(OSError, ValueError):  # "max" means that there is no limit; so does -1.
            numbers = [int(word) for word in (CGROUPS / directory / name).read_text().split()]
            found += [numbers] if min(numbers) > 0 else []
    return found
