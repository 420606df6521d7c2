"""Timing, peak memory and tables, for every section."""

import math
import subprocess
import time
import tracemalloc
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import psutil
import torch

METHOD = """\
All inputs are synthetic. A time is the least of repeated calls after a first one; jobs that are
compared take turns. MB is the most that one call holds in tensors, plus the most that it holds in
arrays and Python objects. "10x" is an input ten times as large, and "growth" its time over the
usual one's: about 10 or less where the work is linear."""

Job = Callable[[], object]

_SECONDS_EACH = 0.1
"""A job is repeated for this long."""
_POLL_SECONDS = 0.02


class Cost(NamedTuple):
    """What one call takes."""

    ms: float
    mb: float


@dataclass(frozen=True)
class Bench:
    """One run of the benchmarks.

    Attributes:
        folder: For inputs and outputs; deleted afterwards.
        quick: Whether to time each job once, and on the usual input alone.
        peers: The folder with checkouts of the peers' repositories, if there is one.
    """

    folder: Path
    quick: bool = False
    peers: Path | None = None

    @property
    def scales(self) -> tuple[int, ...]:
        """The inputs' sizes, as multiples of the usual one."""
        return (1,) if self.quick else (1, 10)

    def costs(self, jobs: Sequence[Job], rounds: int = 1) -> list[Cost]:
        """Measure jobs in turn, at least this often. Measuring memory first warms each up."""
        memory = [peak_megabytes(job) for job in jobs]
        until = time.perf_counter() + _SECONDS_EACH * len(jobs)
        times = [[milliseconds(job) for job in jobs]]
        while not self.quick and (len(times) < rounds or time.perf_counter() < until):
            times.append([milliseconds(job) for job in jobs])
        return list(map(Cost, map(min, zip(*times, strict=True)), memory))

    def scaling(self, heading: str, cases: Mapping[str, Callable[[int], Job]]) -> None:
        """Print a row for each case: a function from the input's scale to the job."""

        def row(name: str) -> list[object]:
            jobs = [cases[name](scale) for scale in self.scales]
            jobs[0]()  # What is imported on first use is no part of the job's memory.
            return [name, *growth(*self.costs(jobs, rounds=2))]

        table([heading, *GROWTH], map(row, cases))


GROWTH = ["ms", "MB", "10x: ms", "10x: MB", "growth"]
"""The headings for :func:`growth`."""


def growth(usual: Cost, large: Cost | None = None) -> list[float | None]:
    """Give the cells that set a larger input's cost beside the usual one's."""
    return [*usual, *((*large, large.ms / usual.ms) if large else (None,) * 3)]


BESIDE = ["peer ms", "peer MB", "tgait ms", "tgait MB", "speed-up"]
"""The headings for :func:`beside`."""


def beside(theirs: Cost, ours: Cost) -> list[float]:
    """Give the cells that set a peer's cost beside tgait's."""
    return [*theirs, *ours, theirs.ms / ours.ms]


def milliseconds(job: Job) -> float:
    """Time one call."""
    start = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - start)


def peak_megabytes(job: Job) -> float:
    """Follow one call's allocations: PyTorch's own, and those that Python and NumPy report."""
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        tracemalloc.start()
        job()
        _, objects = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    events = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
    changes = (event.nbytes() for event in sorted(events, key=lambda event: event.start_ns()))
    return (objects + max(accumulate(changes, initial=0))) / 1e6


def process_cost(command: Sequence[object]) -> Cost:
    """Run a command to its end, and sample its resident memory meanwhile."""
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    start, peak = time.perf_counter(), 0
    with (
        subprocess.Popen(list(map(str, command)), **pipes) as process,
        ThreadPoolExecutor() as pool,
    ):
        finished = pool.submit(process.communicate)
        # The system's own figure for a child's peak starts from the size of its parent.
        while wait([finished], _POLL_SECONDS).not_done:
            with suppress(psutil.Error):
                peak = max(peak, psutil.Process(process.pid).memory_info().rss)
        seconds = time.perf_counter() - start
    if process.returncode:
        raise RuntimeError(f"{' '.join(process.args)} failed:\n{finished.result()[1]}")
    return Cost(1000 * seconds, peak / 1e6)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is there."""
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    decimals = 2 - math.floor(math.log10(max(value, 1)))
    return f"{value:,.{max(decimals, 0)}f}"
