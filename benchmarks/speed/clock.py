"""Timing a process or a call."""

import subprocess
import sys
from contextlib import suppress
from statistics import median
from time import perf_counter
from typing import NamedTuple

import psutil

SHORT_SECONDS, RUNS_IF_SHORT = 20, 3
POLL_SECONDS = 0.1


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak of the process and its workers together, as far as polling sees it."""


def process(*words):
    """The median of a few runs, or one run if that is long."""
    first = _run(words)
    costs = [first, *(_run(words) for _ in range(RUNS_IF_SHORT - 1) if first.seconds < SHORT_SECONDS)]
    return Cost(median(cost.seconds for cost in costs), max(cost.gigabytes for cost in costs))


def command(*words):
    return process("-m", "reportgen", *words)


def call(work):
    """Seconds, and what the call gave."""
    started = perf_counter()
    given = work()
    return perf_counter() - started, given


def _run(words):
    started, peak = perf_counter(), 0
    running = psutil.Popen([sys.executable, *words], stdout=subprocess.DEVNULL)
    while running.returncode is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [running, *running.children(recursive=True)]))
            running.wait(POLL_SECONDS)
    if running.returncode:
        sys.exit(f"Failed: {' '.join(words)}")
    return Cost(perf_counter() - started, peak / 1e9)
