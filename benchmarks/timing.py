"""Clocks and memory readings that the benchmarks share."""

import argparse
import compileall
import statistics
import subprocess
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil


def chosen_parts(names: Collection[str], about: str | None) -> list[str]:
    """Those that the command line names, or else all."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(names))
    if unknown := set(parts := parser.parse_args().parts) - set(names):
        parser.error(f"there is no part {min(unknown)}. The parts are: {', '.join(names)}")
    return parts or list(names)


def compile_bytecode() -> None:
    """As pip does when it installs. A checkout that may not write it compiles at every start."""
    for package in ("indexer", "service"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)


def milliseconds(
    call: Callable[[Any], object], inputs: Iterable[Any], pause: float = 0.3
) -> list[float]:
    time.sleep(pause)  # Until the other side's threads have stopped spinning.
    times = []
    for value in inputs:
        start = time.perf_counter()
        call(value)
        times.append(1000 * (time.perf_counter() - start))
    return times


def median_ms(
    call: Callable[[Any], object], inputs: Iterable[Any] = range(5), pause: float = 0.3
) -> float:
    return statistics.median(milliseconds(call, inputs, pause))


def seconds(*line: object, **options: Any) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, line)), check=True, capture_output=True, **options)
    return time.perf_counter() - start


def resident_mib(pid: int, mapped: bool = True) -> float:
    """Of a process and all that it started, with or without the files that they map."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in [top := psutil.Process(pid), *top.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                total += memory.rss - (0 if mapped else memory.shared)
    return total / 2**20


def seconds_and_peak_mib(*line: object, **options: Any) -> tuple[float, float]:
    start, peak = time.perf_counter(), 0.0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, line)), **quiet, **options) as run:
        while run.poll() is None:
            peak = max(peak, resident_mib(run.pid))
            with suppress(subprocess.TimeoutExpired):
                run.wait(0.25)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, run.args)
    return time.perf_counter() - start, peak
