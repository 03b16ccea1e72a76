"""Timing a process or a call."""

import os
import subprocess
import sys
from contextlib import suppress
from time import perf_counter
from typing import NamedTuple

import psutil

SHORT_SECONDS, RUNS_IF_SHORT = 12, 3
POLL_SECONDS = 0.25


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    """The peak of the process and its workers together, as far as polling sees it."""


def process(*words, python=sys.executable):
    started, before, peak = perf_counter(), _children_cpu_seconds(), 0
    running = psutil.Popen([python, *map(str, words)], stdout=subprocess.DEVNULL)
    while running.returncode is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [running, *running.children(recursive=True)]))
            running.wait(POLL_SECONDS)
    if running.returncode:
        sys.exit(f"Failed: {' '.join(map(str, words))}")
    return Cost(perf_counter() - started, _children_cpu_seconds() - before, peak / 1e9)


def command(*words):
    return process("-m", "reportgen", *words)


def steady(timed):
    """The median of a few runs, or one run if that is long."""
    first = timed()
    costs = sorted([first, *(timed() for _ in range(RUNS_IF_SHORT - 1) if first.seconds < SHORT_SECONDS)])
    return costs[len(costs) // 2]


def call(work):
    started = perf_counter()
    work()
    return perf_counter() - started


def _children_cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system
